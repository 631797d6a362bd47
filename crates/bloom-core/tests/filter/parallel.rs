//! Batches on several threads.

use bloom_core::{Config, Layout};

use crate::{filter, random_words};

#[test]
fn any_number_of_threads_gives_the_bits_and_answers_of_one() {
    let keys: Vec<_> = random_words(5).take(700_001).collect();
    let configs = [
        Config::new(30_000_000, 0.01),
        Config::new(4_000_000, 1e-12),
        Config::new(20_000_000, 0.01).layout(Layout::Lines),
        Config::default(),
    ];
    for (config, threads) in configs
        .into_iter()
        .flat_map(|config| [(config, 2), (config, 3), (config, 4)])
    {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        for count in [0, 100, 65_536, 600_001] {
            let (mut alone, mut together) = (filter(config), filter(config));
            alone.insert_many(&keys[..count]);
            pool.install(|| together.par_insert_many(&keys[..count]));
            assert_eq!((&together, together.item_count()), (&alone, count as u64));

            let (mut expected, mut answers) = (vec![false; keys.len()], vec![false; keys.len()]);
            alone.contains_many(&keys, &mut expected);
            pool.install(|| together.par_contains_many(&keys, &mut answers));
            assert!(answers == expected);
        }
    }
}
