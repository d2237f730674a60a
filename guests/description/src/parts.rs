//! Named texts in one run of bytes, laid out so that finding one reads none of the others.
//!
//! First comes their number, then each name with the offset of its text, then the texts. A name or
//! text begins with its length.

/// The part that holds the manifest. No resource can have this name.
pub const MANIFEST: &str = "";

/// The room that the engine has for all parts.
pub const MAX_BYTES: usize = 16 << 20;

/// In the engine's data, the address of that room follows these bytes.
pub const MARK: [u8; 16] = *b"tfwasm:parts-at:";

const WORD: usize = size_of::<u32>();

pub fn pack(parts: &[(&str, String)]) -> Vec<u8> {
    let word = |number: usize| (number as u32).to_le_bytes();
    let names: usize = parts.iter().map(|(name, _)| name.len() + 2 * WORD).sum();
    let (mut index, mut texts) = (word(parts.len()).to_vec(), Vec::new());
    for (name, text) in parts {
        index.extend(word(name.len()));
        index.extend(name.as_bytes());
        index.extend(word(WORD + names + texts.len()));
        texts.extend(word(text.len()));
        texts.extend(text.as_bytes());
    }
    [index, texts].concat()
}

/// The text of this name. `packed` may have anything after it.
pub fn find<'a>(packed: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let mut index = packed;
    for _ in 0..number(&mut index)? {
        let (other, offset) = (counted(&mut index)?, number(&mut index)?);
        if other == name.as_bytes() {
            return counted(&mut packed.get(offset..)?);
        }
    }
    None
}

fn number(bytes: &mut &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(bytes.split_off(..WORD)?.try_into().ok()?) as usize)
}

fn counted<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(bytes)?;
    bytes.split_off(..length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_found_by_its_name() {
        let mut packed = pack(&[(MANIFEST, "{}".into()), ("shelf", "é".into())]);
        packed.extend([0; 9]);
        assert_eq!(find(&packed, "shelf"), Some("é".as_bytes()));
        assert_eq!(find(&packed, MANIFEST), Some(&b"{}"[..]));
        assert_eq!(find(&packed, "shel"), None);
        assert_eq!(find(&[], MANIFEST), None);
    }
}
