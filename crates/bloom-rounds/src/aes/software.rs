//! A round from one lookup table (a "T-table"), for any CPU.

use core::array::from_fn;

use super::Aes;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Software;

impl Aes for Software {
    /// The four columns, each with its bytes in the order of memory.
    type Block = [u32; 4];

    #[inline]
    fn round(self, state: [u32; 4], key: [u32; 4]) -> [u32; 4] {
        let mixed = from_fn(|column| {
            let part = |row: usize| {
                let byte = state[(column + row) % 4].to_ne_bytes()[row];
                COLUMNS[usize::from(byte)].rotate_left(8 * row as u32)
            };
            (part(0) ^ part(1) ^ part(2) ^ part(3)).to_le()
        });
        self.xor(mixed, key)
    }

    #[inline]
    fn xor(self, a: [u32; 4], b: [u32; 4]) -> [u32; 4] {
        from_fn(|column| a[column] ^ b[column])
    }
}

/// For each byte in the top row, what SubBytes and MixColumns make it add to its column.
static COLUMNS: [u32; 256] = {
    // The powers of 3 are all the field's elements but zero, and 3^(255 - i) is the inverse of 3^i.
    let mut powers = [1; 256];
    let mut exponent = 1;
    while exponent < 256 {
        powers[exponent] = powers[exponent - 1] ^ double(powers[exponent - 1]);
        exponent += 1;
    }
    let mut columns = [column_for_inverse(0); 256];
    while exponent > 0 {
        exponent -= 1;
        columns[powers[exponent] as usize] = column_for_inverse(powers[255 - exponent]);
    }
    columns
};

/// The S-box's affine map of an inverse, times the first column of the MixColumns matrix.
const fn column_for_inverse(x: u8) -> u32 {
    let byte = x ^ x.rotate_left(1) ^ x.rotate_left(2) ^ x.rotate_left(3) ^ x.rotate_left(4) ^ 0x63;
    u32::from_le_bytes([double(byte), byte, byte, double(byte) ^ byte])
}

/// Multiplies by 2 in the field of AES.
const fn double(byte: u8) -> u8 {
    (byte << 1) ^ ((byte >> 7) * 0x1b)
}
