use bloom_redis::Address;

#[test]
fn shows_the_server_and_name_alone() {
    for (text, shown) in [
        ("redis://h?filter=a", "redis://h:6379/0?filter=a"),
        ("REDIS://h:1/?filter=a", "redis://h:1/0?filter=a"),
        (
            "rediss://me:hunter2@[::1]:7/3?timeout=1.5&filter=app:caf%C3%A9",
            "rediss://[::1]:7/3?filter=app:café",
        ),
    ] {
        let address: Address = text.parse().unwrap();
        assert_eq!(address.to_string(), shown);
        assert_eq!(format!("{address:?}"), format!("Address({shown})"));
    }
}

#[test]
fn a_bad_address_names_its_fault_and_not_its_password() {
    let long_name = format!("redis://:hunter2@h?filter={}", "a".repeat(201));
    for (text, cause) in [
        ("http://:hunter2@h?filter=a", "redis://"),
        ("redis://:hunter2@h/0", "?filter=NAME"),
        ("redis://:hunter2@h/0?filter=", "?filter=NAME"),
        ("redis://:hunter2@h/zero?filter=a", "DB is a number"),
        ("redis://:hunter2@h:99999?filter=a", "port"),
        ("redis://:hunter2@h?filter={a}", "braces"),
        ("redis://:hunter2@h?filter=a+b", "spaces"),
        (&long_name, "200 bytes"),
        ("redis://:hunter2@h?filter=a&filter=b", "twice"),
        ("redis://h?filter=a&password=hunter2", "parameter"),
        ("redis://:hunter2@h?filter=a&timeout=0", "timeout"),
        ("redis://:hunter2@h?filter=a&expire=NaN", "expire"),
        ("redis://:hunter2@h?filter=a&replicas=-1", "replicas"),
        ("redis://:hunter2@h?filter=a&ca=Cargo.toml", "rediss://"),
        ("rediss://:hunter2@h?filter=a&ca=missing", "`ca` file"),
        ("rediss://:hunter2@h?filter=a&key=Cargo.toml", "together"),
        ("rediss://:hunter2@h?filter=a#insecure", "#"),
        ("redis://:hunter2/x@h?filter=a", "%2F"),
        ("redis://me:12/hunter2@h?filter=a", "%2F"),
        ("redis://me:12#hunter2@h?filter=a", "%23"),
        ("redis://me:12?hunter2@h?filter=a", "parameter"),
    ] {
        let error = text.parse::<Address>().unwrap_err();
        let message = format!("{error} {error:?}");
        assert!(message.contains(cause), "{text}: {message}");
        assert!(!message.contains("hunter2"), "{text}: {message}");
    }
}
