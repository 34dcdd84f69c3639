//! Which of Rust's types holds a range of integers.

use quote::format_ident;
use syn::parse_quote;

use crate::ir::Range;

/// The narrowest type that holds each 64-bit integer of `range`. With `is_wide` it has 64 bits or more.
pub(super) fn holding(range: Range, is_wide: bool) -> syn::Type {
    let widths = Range::WIDTHS.into_iter().filter(|bits| !is_wide || *bits == 64);
    let candidates = widths.flat_map(|bits| {
        let mut both = [("u", bits, Range::unsigned(bits)), ("i", bits, Range::signed(bits))];
        // A range that ends where a signed type does is meant for that type, as with `format: int32`.
        if !is_wide && range.max == Range::signed(bits).max {
            both.reverse();
        }
        both
    });
    let ends = range.held();
    let mut fitting = candidates.filter(|(.., it)| ends.iter().all(|end| it.contains(*end)));
    let Some((sign, bits, _)) = fitting.next() else { return parse_quote!(rt::Integer) };
    let name = format_ident!("{sign}{bits}");
    parse_quote!(#name)
}
