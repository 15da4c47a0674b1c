//! How hints are spelled, and which source wins.

use std::{env, fs};

use mpio_engine::hints::{
    Hints, Ignored, Key, Kind, MAX_FILE_LEN, MAX_VALUE_LEN, Switch, Value, control, parse_size,
    read_text, set_control,
};

mpio_engine::driver_hints! {
    DRIVER "mpio_driver" Kind::Choice(&["posix"]), None, "Stands in for a driver's hint.";
    PERMISSIONS "file_perm" Kind::Permissions, Some("0666"), "Likewise.";
    TARGETS "mpio_stripe_targets" Kind::Text, None, "Likewise.";
    FACTOR "striping_factor" Kind::CountOrAll { most: 2000 }, None, "Likewise.";
    DEPTH "mpio_uring_depth" Kind::Count { least: 1, most: 4096 }, Some("32"), "Likewise.";
}

fn clean() -> Hints {
    let hints = Hints::from_pairs([("cb_buffer_size", "4194304"), ("romio_cb_write", "enable")]);
    assert_eq!(hints.number(Key::CbBufferSize), Some(4 << 20));
    assert_eq!(hints.switch(Key::CbWrite), Switch::Enable);
    hints
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let texts = [
        "cb_buffer_size 4194304\nromio_cb_write enable",
        "cb_buffer_size 4194304\r\nromio_cb_write enable\r\n",
        "cb_buffer_size 4194304\rromio_cb_write enable\r",
        "\u{feff}cb_buffer_size 4194304\n\u{feff}romio_cb_write enable\n",
        "\u{feff}# tuned\n\n \t\n\tcb_buffer_size\t \t4194304\t\nromio_cb_write\u{a0}enable\n",
        "CB_BUFFER_SIZE 4 MiB\nRomio_Cb_Write Enable\n",
        "cb_buffer_size = 4m # was 1m\n  # romio_cb_write disable\nromio_cb_write=requested#\n",
    ];
    for text in texts {
        assert_eq!(Hints::from_file_text(text), clean(), "{text:?}");
    }
}

#[test]
fn a_list_reads_the_same_however_it_was_typed() {
    let lists = [
        "cb_buffer_size=4194304;romio_cb_write=enable",
        ";; cb_buffer_size = 4M ;\tROMIO_CB_WRITE=ENABLE; ",
        "cb_buffer_size=4m\r\nromio_cb_write=true\r\n",
        "\u{feff}cb_buffer_size=4m;romio_cb_write=enable",
    ];
    for list in lists {
        assert_eq!(Hints::from_list(list), clean(), "{list:?}");
    }
}

#[test]
fn sizes_take_binary_suffixes_and_nothing_ambiguous() {
    for text in ["4194304", "4m", "4M", "4MB", "4MiB", " 4 mib ", "4096k", "4194304B"] {
        assert_eq!(parse_size(text), Some(4 << 20), "{text:?}");
    }
    assert_eq!((parse_size("2g"), parse_size("3TiB")), (Some(2 << 30), Some(3 << 40)));
    let bad = ["", "m", "-4", "1.5m", "4,096", "4 096", "0x10", "1e3", "4mm", "16777216t", "４"];
    for text in bad {
        assert_eq!(parse_size(text), None, "{text:?}");
    }
}

#[test]
fn a_bad_value_is_named_and_leaves_the_hint_as_it_was() {
    let long = "x".repeat(MAX_VALUE_LEN + 1);
    let cases = [
        ("cb_buffer_size", "0"),
        ("cb_buffer_size", "1025m"),
        ("cb_buffer_size", ""),
        ("cb_nodes", "2147483648"),
        ("romio_cb_write", "enabel"),
        ("cb_config_list", "a:1,,b:2"),
        ("cb_config_list", "*:many"),
        ("striping_factor", "-2"),
        ("file_perm", "0888"),
        ("mpio_driver", "gpfs"),
        ("mpio_stripe_targets", &long),
    ];
    for (name, text) in cases {
        let mut hints = clean();
        let Err(Ignored::Malformed(message)) = hints.set(name, text) else { panic!("{name}") };
        assert!(message.contains(name) && message.contains("expected") && message.len() < 300);
        assert_eq!(hints, clean());
    }
}

#[test]
fn other_entries_survive_unknown_fixed_and_broken_ones() {
    let list = "nc_header_align=4;cb_nodes;cb_buffer_size=4m;romio_visibility_immediate=false";
    let hints = Hints::from_list(list);
    let [Ignored::Unknown(unknown), Ignored::Malformed(broken), Ignored::Fixed(_)] =
        hints.ignored()
    else {
        panic!("{hints:?}")
    };
    assert!(unknown == "nc_header_align" && broken.contains("key=value"));
    assert_eq!(hints.number(Key::CbBufferSize), Some(4 << 20));
    assert!(hints.flag(Key::VisibilityImmediate));
}

#[test]
fn a_files_first_line_wins_and_a_lists_last_entry() {
    assert_eq!(Hints::from_file_text("cb_nodes 1\ncb_nodes 2").number(Key::CbNodes), Some(1));
    assert_eq!(Hints::from_list("cb_nodes=1;cb_nodes=2").number(Key::CbNodes), Some(2));
}

#[test]
fn every_default_is_a_valid_value() {
    for &key in Key::all() {
        assert_eq!(Hints::default().get(key).is_some(), key.hint().default.is_some(), "{key:?}");
    }
}

/// The only test here that uses the environment.
#[test]
fn a_control_beats_the_variable_which_beats_the_file_and_then_the_default() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "cb_nodes 1\nstriping_factor 1\nmpio_uring_depth 1\n").unwrap();
    // SAFETY: the other threads reach the environment through `std` alone, which locks it.
    unsafe {
        env::set_var("ROMIO_HINTS", file.path());
        env::set_var("MPIO_HINTS", "cb_nodes=2;striping_factor=2;mpio_uring_depth=bad");
    }
    set_control(Key::CbNodes, Some("3")).unwrap();
    let keys = [Key::CbNodes, FACTOR.key(), DEPTH.key(), Key::MinDomainSize];
    assert_eq!(keys.map(control), [3, 2, 1, 0].map(|number| Some(Value::Number(number))));
    set_control(Key::CbNodes, None).unwrap();
    assert_eq!(control(Key::CbNodes), Some(Value::Number(2)));

    let wide = "\u{feff}cb_nodes 4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [wide, b"# gr\xf6\xdfe\r\ncb_nodes 4\r\n".to_vec()] {
        fs::write(&file, saved).unwrap();
        let hints = Hints::from_file_text(&read_text(file.path()).unwrap());
        assert_eq!((hints.number(Key::CbNodes), hints.ignored()), (Some(4), &[][..]));
    }

    file.as_file().set_len(MAX_FILE_LEN + 1).unwrap();
    let hints = Hints::from_environment();
    assert_eq!(hints.given(DEPTH.key()), None);
    assert!(hints.ignored().iter().any(|reason| reason.to_string().contains("longer than")));
}
