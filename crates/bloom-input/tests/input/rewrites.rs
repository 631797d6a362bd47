//! Rows whose key is given a new text.

use bloom_input::{Options, Verdicts};

use crate::{choose, reader};

/// The rows of `file`, with `new` as each key but the first.
fn rewritten(file: &[u8], options: &Options, new: &[u8]) -> Result<Vec<u8>, String> {
    let batch = reader(file, usize::MAX, options)
        .next_batch()
        .unwrap()
        .unwrap();
    let verdicts = Verdicts {
        keeps: vec![true; batch.key_count()],
        rewrites: (1..batch.key_count())
            .map(|key| (key, new.into()))
            .collect(),
    };
    let mut out = Vec::new();
    let appended = batch.append_rows(&verdicts, true, &mut out);
    appended.map(|()| out).map_err(|error| error.to_string())
}

#[test]
fn only_the_field_of_a_json_row_changes() {
    let options = choose(|choice| choice.json_fields = vec!["m.t".into()]);
    let rows = |text: &str| {
        let row = format!(r#"{{ "n":1.50, "x":NaN, "m": {{"t" : "{text}"}}, "u":"\u00e9" }}"#);
        format!("{{\"m\":{{\"t\":1}}}}\n{row}\r\n{{}}\n{row}\n").into_bytes()
    };
    let new = b"a\"\\\n\x01\xed\xa0\xbd\xed\x95\x9c";
    let expected = rows(r#"a\"\\\n\u0001\ud83d한"#);
    assert_eq!(rewritten(&rows(r"b\nc"), &options, new), Ok(expected));
    let error = rewritten(b"{\"m.t\":1}\n{\"m.t\":[1]}\n", &options, new).unwrap_err();
    assert!(
        error.contains("line 2: the row cannot be changed"),
        "{error}"
    );
}

#[test]
fn a_field_of_a_table_is_quoted_as_it_needs() {
    let (file, mut options) = (
        b"n,t,z\n1,a,x\n\"2\",b, x\n3,\"c\n\"\"\",x\n",
        Options::column("t"),
    );
    for (new, expected) in [
        ("p", "1,a,x\n\"2\",p, x\n3,\"p\",x\n"),
        ("p,\"", "1,a,x\n\"2\",\"p,\"\"\", x\n3,\"p,\"\"\",x\n"),
    ] {
        assert_eq!(
            rewritten(file, &options, new.as_bytes()),
            Ok(expected.into())
        );
    }
    options.choice.no_quotes = true;
    assert!(rewritten(b"n,t\n1,a\n2,b\n", &options, b"p,q").is_err());
}

#[test]
fn a_line_keeps_its_ending_and_its_encoding() {
    let options = choose(|choice| choice.encoding = "latin1".parse().ok());
    let new = "é".as_bytes();
    assert_eq!(
        rewritten(b"a\n \xe8 \r\n", &options, new),
        Ok(b"a\n \xe9 \r\n".into())
    );
    assert_eq!(rewritten(b"a\nb\n", &options, new), Ok(b"a\n\xe9\n".into()));
    assert!(rewritten(b"a\nb\n", &options, b"c\nd").is_err());
}

#[test]
fn other_fields_keep_a_code_that_the_encoder_would_not_choose() {
    let mut options = Options::column("t");
    options.choice.encoding = "shift_jis".parse().ok();
    assert_eq!(
        rewritten(
            b"n,t,z\n1,a,x\n\xee\xe0,b,\xee\xe0\n",
            &options,
            "あ".as_bytes()
        ),
        Ok(b"1,a,x\n\xee\xe0,\x82\xa0,\xee\xe0\n".into())
    );
}
