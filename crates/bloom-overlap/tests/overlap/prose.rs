//! The same verdicts as the exact implementation, on prose with planted overlap.

use std::fs;

use bloom_overlap::{Overlap, Verdict};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::empty;
use crate::exact::Exact;

const SENTENCES: &str = "\
The ferry doesn't leave before the fog has lifted, so we waited on the pier until half past nine.
Über die große Brücke fährt am Morgen ein Zug, der die Arbeiter aus den Dörfern in die Stadt bringt.
L’été dernier, nous avons réparé le vieux moulin près de l’écluse, où personne n’allait plus.
Зимой река замерзает, и дети ходят в школу напрямик, не дожидаясь парома.
Το πλοίο φεύγει κάθε πρωί από το λιμάνι, εκτός αν φυσάει δυνατός βοριάς.
في الصباح الباكر، يخرج الصيادون إلى البحر ويعودون قبل الظهر.
सुबह की पहली गाड़ी पहाड़ों से होकर शहर तक जाती है।
每天早上，老王都在河边打太极拳，然后去市场买两斤青菜。
駅の近くのパン屋さんは、雨の日でも朝七時から開いています。
ตอนเช้าแม่ไปตลาดเพื่อซื้อผักและผลไม้สำหรับทั้งสัปดาห์
아침마다 할머니는 마당에 나가 꽃에 물을 주신다.";

/// The documents, and after each one an altered copy of an earlier one.
fn with_planted_overlap(documents: &[String]) -> Vec<String> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut corpus = Vec::new();
    for (index, document) in documents.iter().enumerate() {
        let mut earlier = || documents[..=index].choose(&mut random).unwrap();
        let (copied, other) = (earlier(), earlier());
        let cut = random.random_range(0..=copied.chars().count());
        let head = String::from_iter(copied.chars().take(cut));
        let planted = match index % 5 {
            0 => copied.to_uppercase(),
            1 => copied.replace(' ', " \t\u{a0}"),
            2 => format!("{head} {index} {}", &copied[head.len()..]),
            3 => format!("{head}\n\nA new paragraph, number {index}\n{other}"),
            _ => format!("{copied} {index}"),
        };
        corpus.extend([document.clone(), planted]);
    }
    corpus
}

fn assert_exact(documents: &[String]) {
    let corpus = with_planted_overlap(documents);
    for (length, share, by_paragraph) in [(13, 0.8, false), (13, 0.8, true), (5, 0.3, true)] {
        let (mut exact, mut overlap) = (
            Exact::new(length, share),
            Overlap::new(length, share).unwrap(),
        );
        if by_paragraph {
            overlap = overlap.by_paragraph();
        }
        let mut seen = empty(overlap);
        let batches = corpus.chunks(97);
        let verdicts =
            Vec::from_iter(batches.flat_map(|texts| overlap.dedup(&mut seen, texts).unwrap()));
        for (text, verdict) in corpus.iter().zip(&verdicts) {
            let expected = match by_paragraph {
                true => exact.judge_paragraphs(text),
                false => exact.judge_whole(text),
            };
            assert_eq!(*verdict, expected, "{overlap:?}: {text:?}");
        }
        assert!(verdicts.contains(&Verdict::Keep) && verdicts.contains(&Verdict::Drop));
        assert_eq!(
            verdicts
                .iter()
                .any(|verdict| matches!(verdict, Verdict::Cut(_))),
            by_paragraph
        );
    }
}

#[test]
fn sentences_in_eleven_languages() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let sentences = Vec::from_iter(SENTENCES.lines());
    let documents = Vec::from_iter((0..150).map(|index| {
        let [a, b, c] = [(); 3].map(|()| sentences.choose(&mut random).unwrap());
        format!("{a} {index} {b}\n{c} {}", index % 50)
    }));
    assert_exact(&documents);
}

#[test]
#[ignore = "needs Debian's fortunes in several languages"]
fn collections_of_quotations() {
    for name in [
        "literature",
        "de/zitate",
        "es/refranes.fortunes",
        "ru/book",
        "tang300",
    ] {
        let file = fs::read_to_string(format!("/usr/share/games/fortunes/{name}")).unwrap();
        let documents = Vec::from_iter(file.split("\n%\n").take(1000).map(String::from));
        assert!(documents.len() > 100, "{name}");
        assert_exact(&documents);
    }
}
