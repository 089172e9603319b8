use super::*;
use crate::model::units::GIB;

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

#[test]
fn times_in_every_form() {
    let forms = [
        ("90m", 90 * MINUTE),
        ("90M", 90 * MINUTE),
        (" 1h 30m ", 90 * MINUTE),
        ("1.5h", 90 * MINUTE),
        ("20s", 20),
        ("2d", 2 * DAY),
        ("36:00:00", 36 * HOUR),
        ("1-12:00:05", 36 * HOUR + 5),
        ("1-12:30", 36 * HOUR + 30 * MINUTE),
        ("1-12", 36 * HOUR),
        ("+1h", 5 * HOUR),
        ("+0:30:00", 4 * HOUR + 30 * MINUTE),
        ("2x", 8 * HOUR),
        ("0.5x", 2 * HOUR),
    ];

    for (text, seconds) in forms {
        assert_eq!(read_time(text, Some(4 * HOUR)), Ok(seconds), "{text}");
    }
}

#[test]
fn a_time_that_makes_no_sense_or_two_is_refused() {
    let texts = [
        "",
        "60",
        "10:00",
        "-1h",
        "0m",
        "0x",
        "x",
        "infx",
        "++1h",
        "1:2:3:4",
        "1-",
        "soon",
        "5ms",
        "100y",
        "99999999999999999999x",
        "18446744073709551615-1",
    ];

    for text in texts {
        assert!(read_time(text, Some(HOUR)).is_err(), "{text}");
    }
}

#[test]
fn a_relative_value_needs_a_present_one() {
    assert!(read_time("+1h", None).unwrap_err().contains("whole amount"));
    assert!(read_memory("2x", None).is_err());
    assert_eq!(read_time("1h", None), Ok(HOUR));
}

#[test]
fn sizes_need_a_unit_and_become_whole_mebibytes() {
    let forms = [
        ("32G", 32 * GIB),
        ("32gb", 32 * GIB),
        ("1.5 GiB", 1536 * MIB),
        ("1025K", 2 * MIB),
        ("+1G", 1124 * MIB),
        ("1.1x", 110 * MIB),
    ];
    for (text, bytes) in forms {
        assert_eq!(read_memory(text, Some(100 * MIB)), Ok(bytes), "{text}");
    }

    for text in ["32", "G", "0G", "32b", "-1G", "1.2.3G", "9P", "32 cores"] {
        assert!(read_memory(text, Some(GIB)).is_err(), "{text}");
    }
}

#[test]
fn counts_are_whole_and_bounded() {
    assert_eq!(read_count("0", None, 0), Ok(0));
    assert_eq!(read_count("1.5x", Some(3), 1), Ok(5));
    assert_eq!(read_count("+2", Some(3), 1), Ok(5));

    for text in ["0", "-1", "1.5", "4294967294", "4294967297", "two"] {
        assert!(read_count(text, Some(3), 1).is_err(), "{text}");
    }
}

#[test]
fn shown_values_lose_nothing() {
    assert_eq!(
        [36 * HOUR, DAY + 1, 90].map(time),
        ["1d 12h", "1d 1s", "1m 30s"]
    );
    assert_eq!(
        [4000 * MIB, 32 * GIB, 2048 * GIB].map(memory),
        ["4000M", "32G", "2T"]
    );
}

#[test]
fn words_are_split_as_by_a_shell_that_expands_nothing() {
    let line = r#" a 'b c'd "e \"f\" \g" h\ i '' $(id) #1 ~ * $'j\nk\u001b' "#;
    let expected = [
        "a",
        "b cd",
        r#"e "f" \g"#,
        "h i",
        "",
        "$(id)",
        "#1",
        "~",
        "*",
        "j\nk\x1b",
    ];
    assert_eq!(split_words(line), Ok(words(&expected)));

    for broken in [
        "'a",
        "\"a",
        "a\\",
        "$'a",
        r"$'\q'",
        r"$'\u0000'",
        r"$'\ud800'",
    ] {
        assert!(split_words(broken).is_err(), "{broken}");
    }
}

#[test]
fn only_words_that_need_quotes_get_them() {
    let line = join_words(&words(&["--lr=0.1", "données", "it's", "", "a\nb"]));

    assert_eq!(line, r"--lr=0.1 données 'it'\''s' '' $'a\nb'");
}
