//! Setting bits two words at a time. An insert spends nearly all its time in locked instructions,
//! and one on 16 bytes costs little more than one on 8: a new key takes a third less time.
#![allow(unsafe_code)]

use core::arch::asm;

use super::SharedLine;
use crate::memory::Line;

/// Does what [`SharedLine::set`] does, or returns `false` if this CPU cannot.
#[inline(always)]
pub(super) fn try_set(line: &SharedLine, before: &Line, bits: &Line) -> bool {
    if !std::is_x86_feature_detected!("cmpxchg16b") {
        return false;
    }
    // Skipping the pairs that lack nothing costs more in wrong guesses than it saves.
    for pair in 0..4 {
        let (low, high) = (2 * pair, 2 * pair + 1);
        // SAFETY: the CPU has the instruction, and these are 16 aligned bytes of `line`'s atomics.
        // The loop acts as a `fetch_or` on each of the two words, with nothing in between.
        // `rbx` cannot be an operand, so it is saved, and no operand may be placed in it.
        unsafe {
            asm!(
                "mov r10, rbx",
                "2:",
                "mov rbx, r8",
                "mov rcx, r9",
                "or rbx, rax",
                "or rcx, rdx",
                "lock cmpxchg16b [rdi]",
                "jne 2b",
                "mov rbx, r10",
                in("rdi") core::ptr::from_ref(line).cast::<u64>().add(low),
                in("r8") bits.0[low],
                in("r9") bits.0[high],
                inout("rax") before.0[low] => _,
                inout("rdx") before.0[high] => _,
                out("rcx") _,
                out("r10") _,
                options(nostack),
            );
        }
    }
    true
}
