//! The README's example. It is no doctest, since that would save its file in the checkout.

mod example {
    include!(concat!(env!("OUT_DIR"), "/readme.rs"));

    #[test]
    fn runs_in_an_empty_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::env::set_current_dir(&folder).unwrap();
        main().unwrap();
    }
}
