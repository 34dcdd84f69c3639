use nearside_documents::Error;

use crate::support::{bomb, read, text};

/// A page in 10-point Courier, whose characters are 6 points wide. The parser works out the index.
fn pdf(annotations: &str, entries: &str, content: &[u8]) -> Vec<u8> {
    let head = format!(
        "%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n\
         2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj\n\
         3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{annotations}]\
         /Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>> endobj\n\
         4 0 obj <<{entries}/Length {}>> stream\n",
        content.len()
    );
    [head.as_bytes(), content, b"\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF"].concat()
}

/// Draws each text at its distance from the left and from the top, in this order.
fn drawn(texts: &[(u32, u32, &str)]) -> String {
    let draw = |(x, y, text): &(u32, u32, &str)| {
        format!("BT /F 10 Tf {x} {} Td ({text}) Tj ET\n", 700 - y)
    };
    texts.iter().map(draw).collect()
}

#[test]
fn a_page_is_read_in_the_order_of_its_sense() {
    let check = |texts: &[_], expected| {
        assert_eq!(text("a.pdf", pdf("", "", drawn(texts).as_bytes())), expected);
    };
    // Two addresses, side by side.
    check(
        &[(0, 0, "Ada"), (0, 12, "London"), (200, 0, "Bo"), (200, 12, "Oslo")],
        "Ada\nLondon\nBo\nOslo",
    );
    // A table that is drawn by columns, from the right.
    check(
        &[(200, 0, "1.50"), (200, 12, "12"), (0, 0, "Tea"), (0, 12, "Cake")],
        "Tea\t1.50\nCake\t12",
    );
    // A cell that wraps, and a heading that is no part of one.
    check(&[(0, 0, "Green"), (0, 12, "tea"), (200, 0, "1.50")], "Green tea\t1.50");
    check(&[(0, 0, "Drinks"), (0, 12, "Tea"), (200, 12, "1.50")], "Drinks\nTea\t1.50");
    // A form whose values are drawn last, beside an address.
    check(
        &[
            (0, 0, "Ada"),
            (0, 12, "London"),
            (200, 0, "Order:"),
            (200, 12, "Paid:"),
            (260, 12, "no"),
            (260, 0, "17"),
        ],
        "Ada\nLondon\nOrder:\t17\nPaid:\tno",
    );
    // Narrow columns, which must not become one number, and columns that are set with spaces.
    check(&[(0, 0, "2"), (11, 0, "249"), (0, 40, "Tea     1.50")], "2\t249\nTea\t1.50");
    // Empty cells.
    check(
        &[
            (0, 0, "Entry"),
            (100, 0, "Debit"),
            (200, 0, "Credit"),
            (0, 12, "Rent"),
            (112, 12, "900"),
            (0, 24, "Pay"),
            (212, 24, "2100"),
        ],
        "Entry\tDebit\tCredit\nRent\t900\nPay\t\t2100",
    );
    // A word in bold that is drawn after its line.
    check(
        &[(0, 0, "Pay"), (48, 0, "euros"), (0, 12, "today"), (21, 0, "five")],
        "Pay five euros\ntoday",
    );
}

#[test]
fn the_values_of_a_form_are_read_though_nothing_draws_them() {
    let field = "<</Subtype/Widget/FT/Tx/Rect[60 695 200 711]/V<FEFF005A006F00EB>>>";
    assert_eq!(text("a.pdf", pdf(field, "", drawn(&[(0, 0, "Name:")]).as_bytes())), "Name:\tZoë");
}

#[test]
fn a_page_that_unpacks_or_draws_without_end_is_refused() {
    let bomb = bomb();
    assert_eq!(read("a.pdf", pdf("", "/Filter/FlateDecode", &bomb)), Err(Error::UnpacksTooLarge));
    assert_eq!(read("a.pdf", pdf("", "/Filter[/Fl/Fl]", b"x")), Err(Error::UnpacksTooLarge));

    // Each form draws the next twice.
    let form = |number: u32| {
        let resources = format!("/Resources<</XObject<</X {} 0 R>>>>", number + 1);
        format!(
            "{number} 0 obj <</Subtype/Form/BBox[0 0 9 9]{resources}/Length 11>> stream\n/X Do /X Do\nendstream endobj\n"
        )
    };
    let page = String::from_utf8(pdf("<</Rect[0 0 9 9]/AP<</N 5 0 R>>>>", "", b"")).unwrap();
    let forms: String = (5..45).map(form).collect();
    let endless = read("a.pdf", page.replace("trailer", &(forms + "trailer")));
    assert!(matches!(endless, Err(Error::TooComplex { .. })), "{endless:?}");
}
