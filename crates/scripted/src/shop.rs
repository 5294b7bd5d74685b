//! A small repository, and a change to it that breaks a caller in a file that it does not touch.

use serde_json::json;

use crate::{Call, Finding, Reply, script};

pub const PRICING: &str = "shop/pricing.py";
pub const CHECKOUT: &str = "shop/checkout.py";
pub const LIMITS: &str = "ops/limits.cfg";
pub const NEW_SIGNATURE: &str = "def order_total(currency, lines):";
pub const OLD_CALL: &str = "charged = order_total(basket.lines, basket.currency)";
pub const NEW_CALL: &str = "charged = order_total(basket.currency, basket.lines)";
/// In a file that only a lookup leads to.
pub const CEILING: &str = "RETRY_CEILING = 1234";

/// The files before the change.
pub fn files() -> [(&'static str, String); 3] {
    [
        (PRICING, pricing("def order_total(lines, currency):")),
        (CHECKOUT, checkout(OLD_CALL)),
        (LIMITS, format!("[limits]\n{CEILING}\n")),
    ]
}

pub fn pricing(signature: &str) -> String {
    format!("{signature}\n    return sum(line.price_in(currency) for line in lines)\n")
}

pub fn checkout(call: &str) -> String {
    format!(
        "from shop.pricing import order_total\n\n\ndef pay(basket):\n    {call}\n    return charged\n"
    )
}

/// Looks one thing up, and then objects for as long as it is shown the old call. Once that is
/// mended, it refutes the finding by the new one.
pub fn careful(call: &Call) -> Reply {
    let is_broken = call.shows(&Finding::major(CHECKOUT, OLD_CALL, ""));
    match call.kind.as_str() {
        "review" if call.offers_lookups() && call.turn() == 0 => {
            call.ballot(&[]).asking("search", "", "RETRY_CEILING")
        }
        "review" if is_broken => {
            let claim = "The arguments were swapped, and pay still passes them in the old order";
            let evidence = json!([{"path": CHECKOUT, "quote": OLD_CALL}]);
            call.ballot(&[Finding::major(PRICING, NEW_SIGNATURE, claim)])
                .with_in_each("findings", "evidence", evidence)
        }
        _ if is_broken => script::nods(call),
        "debate" => script::passes(call)
            .with_in_each("stances", "path", CHECKOUT)
            .with_in_each("stances", "quote", NEW_CALL),
        _ => script::passes(call),
    }
}
