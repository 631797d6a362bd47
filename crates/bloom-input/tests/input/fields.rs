//! Fields by number, whole records, and comments.

use bloom_core::{Digester, KeyRules};
use bloom_input::{Options, with_keys};
use bloom_xxhash::Xxh3;

use crate::{assert_refused, choose, printed, read, reader};

fn fields(numbers: &[usize], delimiter: &str) -> Options {
    choose(|choice| {
        choice.fields = numbers.iter().map(|&n| n.try_into().unwrap()).collect();
        choice.delimiter = Some(delimiter.parse().unwrap());
    })
}

fn commented(mut options: Options) -> Options {
    options.choice.comment = Some("#".into());
    options
}

#[test]
fn a_field_is_taken_from_every_row() {
    for (file, delimiter) in [
        ("1,a\n2,\"b\",x\n3\n", ","),
        ("\u{feff}1\ta\r\n2\tb", "tab"),
        ("  1 \t a\r\n2 b \r\n3 \r\n", "space"),
        ("\"1:a\n2\":b:\n", ":"),
        ("1¦a¦§\r2§¦b\r", "¦"),
    ] {
        assert_eq!(
            read(file, &fields(&[2], delimiter)).unwrap(),
            "a|b",
            "{file:?}"
        );
    }
    assert_eq!(
        read("a,b,c\n,,x\n,y,\nz\n", &fields(&[3, 1], ",")).unwrap(),
        "c+a|x+"
    );
}

#[test]
fn quotes_between_blanks_count_only_if_asked() {
    let mut options = fields(&[2], "space");
    assert_eq!(read("1 \"a b\" c\n", &options).unwrap(), r#"\"a"#);
    options.choice.quotes = true;
    assert_eq!(read("1 \"a b\" c\n", &options).unwrap(), "a b");
}

#[test]
fn a_comment_is_no_part_of_a_key() {
    let hosts = "# a b\n0.0.0.0 a # c\n\n  #d e\n0.0.0.0\tb#x\n0.0.0.0 #f\n";
    let options = commented(fields(&[2], "space"));
    assert_eq!(read(hosts, &options).unwrap(), "a|b#x");
    assert_eq!(
        printed(hosts, &options),
        hosts.replace("\n\n", "\n").as_bytes()
    );

    let marked = "\u{feff}# a\n1 b\n";
    assert_eq!(printed(marked, &options), marked.as_bytes());

    let mut list = commented(Options::default());
    list.keeps_spaces = true;
    assert_eq!(read("#a\n b \t# c\nd#e\n #\n", &list).unwrap(), " b|d#e");

    let table = commented(Options::column("k"));
    let file = "#n,k\nn,k\n1,a #x\n # 2,z\n3,\"b #\"\n4, #c\n";
    assert_eq!(read(file, &table).unwrap(), "a #x|b #|#c");
    for (file, delimiter, key) in [("1\t#4\n", "tab", "#4"), ("1=a #4\n", "=", "a")] {
        assert_eq!(
            read(file, &commented(fields(&[2], delimiter))).unwrap(),
            key
        );
    }
}

#[test]
fn records_span_lines_and_ignore_their_quoting() {
    let records = choose(|choice| choice.records = true);
    assert_eq!(
        read("1,\"a\nb\"\n\"1\",c\nd\n", &records).unwrap(),
        r"1+a\nb|1+c|d"
    );
    assert_eq!(read("1,5;\"a\nb\";c\n", &records).unwrap(), r"1,5+a\nb+c");
    assert_refused("a\n\"b\n", &records, "line 2: a quote opens");
}

#[test]
fn several_fields_are_the_tuple_of_their_texts() {
    let digester = Digester::new(Xxh3::default(), KeyRules::default());
    let mut reader = reader(b"ab,c\n", usize::MAX, &fields(&[1, 2], ","));
    let batch = reader.next_batch().unwrap().unwrap();
    let digest = with_keys!(batch.keys(), keys => digester.digest(&keys[0]));
    assert_eq!(digest, digester.digest(&("ab", "c")));
    let copied = crate::reader(b"ab,c", 1, &fields(&[1, 2], ","))
        .into_keys()
        .unwrap();
    assert!(matches!(&copied[..], [bytes] if digester.digest(bytes) == digest));
}

#[test]
fn with_nul_endings_a_line_break_is_text() {
    let options = choose(|choice| choice.zero_terminated = true);
    assert_eq!(read("a\nb\0c\rd\0e", &options).unwrap(), r"a\nb|c\rd|e");
    assert_eq!(printed("a\nb\0e", &options), b"a\nb\0e\0");
}

#[test]
fn the_null_of_a_database_export_is_no_key() {
    let padding = "x".repeat(70);
    let file = format!("1\ta\n\\N\tb\n2\t\\N\n\"\\N\"\tc\n3\t{padding}\n");
    assert_eq!(read(&file, &fields(&[1], "tab")).unwrap(), r"1|2|\\N|3");
    let both = fields(&[1, 2], "tab");
    assert_eq!(
        read(&file, &both).unwrap(),
        format!(r"1+a|\\N+c|3+{padding}")
    );
    assert_eq!(printed(&file, &both), file.as_bytes());
}
