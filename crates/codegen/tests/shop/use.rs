//! Uses the crate that is generated from this folder, as its importer would.

use shop_types::*;

fn order() -> Order {
    let line = OrderLinesItem::new("tea", OrderLinesItemQuantity::new(2).unwrap());
    Order::new("AT-1".parse().unwrap(), [line].into(), None)
}

#[test]
fn null_and_absent_are_different() {
    let json = |order: &Order| serde_json::to_string(order).unwrap();
    let plain = r#"{"id":"AT-1","lines":[{"sku":"tea","quantity":2}],"courier":null}"#;
    assert_eq!(json(&order()), plain);
    assert!(json(&order().with_coupon(None)).contains(r#""coupon":null"#));
}

#[test]
fn a_checked_value_cannot_be_built_wrong() {
    assert_eq!(
        OrderId::new("1").unwrap_err().message(),
        r"must match the pattern `^[A-Z]{2}-\d+$`"
    );
    assert_eq!(OrderDiscount::new(0.0).unwrap_err().message(), "must be greater than 0");
}

#[test]
fn unions_and_recursion_take_plain_values() {
    let order = order()
        .with_payment(Card::new("1234"))
        .with_reference("x".to_owned())
        .with_replaces(order());
    assert_eq!(order.payment.as_ref().map(OrderPayment::method), Some("card"));
    assert_eq!(decode::<Order>(&serde_json::to_string(&order).unwrap()).unwrap(), order);
}

#[test]
fn validate_finds_a_value_that_fits_two_exclusive_alternatives() {
    let mut street = OrderPlaceStreet::new("Main");
    street.extra.insert("lat", 1.into());
    assert_eq!(order().with_place(street).validate().unwrap_err().pointer(), "/place");
}
