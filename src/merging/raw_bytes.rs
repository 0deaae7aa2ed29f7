//! Lets a file that is not valid UTF-8 be screened as text, and written back with its other bytes as they were.
//!
//! Each invalid byte is carried as one of the last 256 code points, which Unicode leaves for private use.

const FIRST_CARRIER: u32 = 0x10_FF00;

pub fn to_text(bytes: &[u8]) -> String {
    let carrier = |byte: u8| char::from_u32(FIRST_CARRIER + u32::from(byte)).expect("it is at most U+10FFFF");
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if u32::from(character) < FIRST_CARRIER {
                text.push(character);
            } else {
                // The file has a carrier of its own, which is carried byte by byte.
                text.extend(character.to_string().bytes().map(carrier));
            }
        }
        text.extend(chunk.invalid().iter().copied().map(carrier));
    }
    text
}

pub fn from_text(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    for character in text.chars() {
        match u32::from(character).checked_sub(FIRST_CARRIER) {
            Some(carried) => bytes.push(carried as u8),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_comes_back() {
        let bytes = [&b"caf\xe9 \xff\xf0\x9f"[..], "é \u{10ffe9}".as_bytes()].concat();
        assert_eq!(from_text(&to_text(&bytes)), bytes);
    }
}
