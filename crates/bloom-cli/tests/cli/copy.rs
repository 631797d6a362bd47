use crate::shell::{Shell, users};

#[test]
fn copies_a_file_and_replaces_only_by_force() {
    let shell = Shell::new();
    shell.ok("build a --grow", &users(0..100));
    shell.ok("build b", "bob");
    shell.fails("copy a b", "", "--force");
    shell.fails("copy missing b --force", "", "missing");
    shell.ok("check b -k bob", "");
    shell.ok("copy a b --force", "");
    assert_eq!(shell.read("b"), shell.read("a"));
}
