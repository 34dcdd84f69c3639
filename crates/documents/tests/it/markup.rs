use crate::support::text;

#[test]
fn a_page_reads_as_it_is_seen() {
    for (html, expected) in [
        ("<p>Ada <b>Love</b>lace&nbsp;&amp;\n co<p>Next<br>line", "Ada Lovelace & co\nNext\nline"),
        ("<title>Order</title><style>p{}</style><script>if(a<b)x('<p>')</script>Hi", "Order\nHi"),
        ("<div style='DISPLAY: none'><div>a</div>b</div><p hidden>c<p>d", "d"),
        ("<div><span hidden>a</div>b <del>30</del> <s>25</s> 20", "b 20"),
        ("<table><tr><th>A<th>B<th>C<tr><td>1<td><td><p>3</table>end", "A\tB\tC\n1\t\t3\nend"),
        ("<table><tr><td>Lamp<br>red<td>2<td>9.90</table>", "Lamp red\t2\t9.90"),
        ("<table><tr><td>Ada<br>London<td>Bo<br>Oslo</table>", "Ada\nLondon\nBo\nOslo"),
        ("<table><tr><td><table><tr><td>a<td>1<tr><td>b<td>2</table></table>", "a\t1\nb\t2"),
        ("<td>a</td><td>b", "a\nb"),
        ("<pre>a\n  b</pre>10<sup>3</sup> on 3<sup>rd</sup>", "a\nb\n10^3 on 3rd"),
        ("<a href='mailto:a@b.org?subject=x'>Ada</a>, <a href=tel:12>12</a>", "Ada <a@b.org>, 12"),
        (
            "<input value=Ada><input type=hidden value=x><input type=checkbox checked>Yes",
            "Ada [x] Yes",
        ),
        ("<select><option>S<option selected>M<option>L</select>", "M"),
    ] {
        assert_eq!(text("a.html", html), expected, "{html}");
    }
}

#[test]
fn a_page_is_decoded_as_it_declares() {
    let declaration = "<meta http-equiv=Content-Type content='text/html; charset=windows-1252'>";
    assert_eq!(text("a.htm", [declaration.as_bytes(), b"Zo\xeb \x80"].concat()), "Zoë €");
    assert_eq!(text("a.htm", format!("{declaration}Zoë €")), "Zoë €");
}

#[test]
fn nesting_of_any_depth_loses_no_text() {
    for tags in ["<div>", "<table><tr><td>", "<font>"] {
        assert_eq!(text("a.html", tags.repeat(2000) + "deep"), "deep");
    }
}

#[test]
fn markdown_loses_its_markup_and_nothing_else() {
    for (markdown, expected) in [
        ("# Order\n\n**Ada** Lovelace\n12 High St", "Order\nAda Lovelace\n12 High St"),
        ("| a | b |\n|---|---|\n| `1` | 2 |", "a\tb\n1\t2"),
        ("2*10 and 3*5, ~5 to ~6", "2*10 and 3*5, ~5 to ~6"),
        ("~~30~~ 20", "20"),
        (
            "[Shop](https://example.org), <a@example.org>",
            "Shop <https://example.org>, a@example.org",
        ),
        ("---\ndate: 2024-05-03\n---\n- [x] paid", "date: 2024-05-03\n[x] paid"),
        ("Due on\n\n3. Mai 2024", "Due on\n3. Mai 2024"),
    ] {
        assert_eq!(text("a.md", markdown), expected, "{markdown}");
    }
}
