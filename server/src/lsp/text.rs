//! Text at the edge of the protocol: what a client sends is kept in step, and what it shows stays text.

/// Puts U+FFFD in place of each half of a surrogate pair that stands alone in a JSON text. An editor
/// may hold one, but a `String` can't. The two are equally wide in every encoding.
pub fn replace_lone_surrogates(json: &mut [u8]) {
    let mut at = 0;
    while let Some(skipped) = json[at..].iter().position(|byte| matches!(byte, b'\\' | 0xed)) {
        at += skipped;
        let rest = &mut json[at..];
        let length = match (escaped_unit(rest), rest.get(6..).and_then(escaped_unit)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => 12,
            (Some(0xd800..=0xdfff), _) => overwrite(rest, r"\ufffd"),
            _ if matches!(rest, [0xed, 0xa0..=0xbf, 0x80..=0xbf, ..]) => {
                overwrite(rest, "\u{fffd}")
            }
            _ if rest.starts_with(br"\\") => 2,
            _ => 1,
        };
        at += length;
    }
}

fn escaped_unit(json: &[u8]) -> Option<u16> {
    let digits = json.strip_prefix(br"\u")?.get(..4)?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

fn overwrite(start: &mut [u8], text: &str) -> usize {
    start[..text.len()].copy_from_slice(text.as_bytes());
    text.len()
}

/// A notification in some editors turns `[text](target)` into a link, even to a command.
pub fn without_links(message: &str) -> String {
    message.replace("](", "] (")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_surrogates_are_replaced() {
        for (json, expected) in [
            (
                &br#""\ud835\udf0b \uD835 \udf0b\ud835\ud835\udf0b""#[..],
                "𝜋 \u{fffd} \u{fffd}\u{fffd}𝜋",
            ),
            (br#""\\ud835 \\\ud835""#, "\\ud835 \\\u{fffd}"),
            (b"\"\xed\xa0\xb5\xed\x95\x9c\"", "\u{fffd}한"),
        ] {
            let mut json = json.to_vec();
            super::replace_lone_surrogates(&mut json);
            assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), expected);
        }
    }
}
