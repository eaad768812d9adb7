//! The two encodings of a member's name (APPNOTE, appendix D).

const CP437_UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»░▒▓│┤╡╢╖╕╣║╗╝╜╛┐\
                                └┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";

/// A name that is not marked as UTF-8 is in code page 437, for Python too.
pub(super) fn decode(name: &[u8], is_utf8: bool) -> String {
    if is_utf8 {
        return String::from_utf8_lossy(name).into_owned();
    }
    let upper = |byte: u8| CP437_UPPER_HALF.chars().nth(byte.checked_sub(0x80)?.into());
    name.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
}
