//! The same story in each language: a function is edited to call a helper, and is used elsewhere.

use rules::change::Bearing;

use crate::repo::Repo;

/// In `changed`, `BODY` becomes many lines and `EDIT` the call. The use is on the last line of
/// `user`, after a comment that names it too.
fn check(extension: &str, changed: &str, statement: &str, user: &str, helper: &str) {
    let name = |stem| format!("src/{stem}.{extension}");
    let version = |edit| {
        let body = statement.replace("CALL", "step()").repeat(40);
        changed
            .replace("BODY", &body)
            .replace("EDIT", &statement.replace("CALL", edit))
    };
    let repo = Repo::with(&[
        (&name("pricing"), &version("step()")),
        (&name("checkout"), user),
        (&name("money"), helper),
    ]);
    let found = repo
        .commit(&[(&name("pricing"), &version("roundCents()"))])
        .survey();

    let enclosing = found.text(Bearing::Encloses);
    assert!(
        enclosing.contains("orderTotal") && enclosing.contains("first"),
        "{enclosing}"
    );
    assert!(!enclosing.contains("unrelated"), "{enclosing}");
    assert!(found.text(Bearing::Imports).contains("money"));
    assert_eq!(
        found.uses("orderTotal"),
        [format!("{}:{}", name("checkout"), user.lines().count())]
    );
    assert!(found.text(Bearing::Defines).contains("halfEven"));
}

#[test]
fn rust() {
    check(
        "rs",
        "use crate::money::*;\nfn unrelated() {}\nimpl<T> Order<T> {\nfn orderTotal(&self) {\nfirst();\nBODYEDIT}\n}\n",
        "CALL;\n",
        "// orderTotal\nfn pay(order: Order) { order.orderTotal(); }\n",
        "pub fn roundCents() { halfEven() }\n",
    );
}

#[test]
fn python() {
    check(
        "py",
        "from money import *\nunrelated = 1\n@cache\ndef orderTotal():\n    first()\nBODYEDIT",
        "    CALL\n",
        "# orderTotal\ntotal = orderTotal()\n",
        "def roundCents():\n    halfEven()\n",
    );
}

#[test]
fn go() {
    check(
        "go",
        "package shop\nimport \"money\"\nfunc unrelated() {}\nfunc (o *Order) orderTotal() {\nfirst()\nBODYEDIT}\n",
        "CALL\n",
        "package shop\n// orderTotal\nfunc pay(o Order) { o.orderTotal() }\n",
        "package shop\nfunc roundCents() { halfEven() }\n",
    );
}

#[test]
fn javascript() {
    check(
        "js",
        "const money = require('money');\nfunction unrelated() {}\nconst orderTotal = () => {\nfirst();\nBODYEDIT};\n",
        "CALL;\n",
        "// orderTotal\nconst total = <b>{orderTotal()}</b>;\n",
        "exports.roundCents = function () { halfEven(); };\n",
    );
}

#[test]
fn typescript() {
    for extension in ["ts", "tsx"] {
        check(
            extension,
            "import { x } from './money';\ntype unrelated = 1;\nexport class Order {\norderTotal(a: number): void {\nfirst();\nBODYEDIT}\n}\n",
            "CALL;\n",
            "// orderTotal\nconst pay = (order: Order) => order.orderTotal(1);\n",
            "export function roundCents(): number { return halfEven(); }\n",
        );
    }
}

#[test]
fn java() {
    check(
        "java",
        "import static shop.money.*;\nclass Order {\nint unrelated;\nvoid orderTotal() {\nfirst();\nBODYEDIT}\n}\n",
        "CALL;\n",
        "// orderTotal\nclass Pay { void pay(Order order) { order.orderTotal(); } }\n",
        "class Money {\n  static void roundCents() { halfEven(); }\n}\n",
    );
}

#[test]
fn c() {
    check(
        "c",
        "#include \"money.h\"\nint unrelated;\nstatic char *orderTotal(int a) {\nfirst();\nBODYEDIT}\n",
        "CALL;\n",
        "/* orderTotal */\nvoid pay(void) { orderTotal(1); }\n",
        "int\nroundCents(void)\n{\n  return halfEven();\n}\n",
    );
}

#[test]
fn cpp() {
    check(
        "cpp",
        "#include <money>\nnamespace shop {\nint unrelated;\nconst Sum &Order::orderTotal() const {\nfirst();\nBODYEDIT}\n}\n",
        "CALL;\n",
        "// orderTotal\nvoid pay(Order *order) { order->orderTotal(); }\n",
        "template <class T>\nT roundCents() { return halfEven(); }\n",
    );
}

#[test]
fn c_sharp() {
    check(
        "cs",
        "using static money;\nnamespace Shop;\nclass Order {\nint unrelated;\npublic void orderTotal() {\nfirst();\nBODYEDIT}\n}\n",
        "CALL;\n",
        "// orderTotal\nclass Pay { void Run(Order order) { order.orderTotal(); } }\n",
        "static class Money {\n  public static void roundCents() { halfEven(); }\n}\n",
    );
}

#[test]
fn ruby() {
    check(
        "rb",
        "require 'money'\nclass Order\ndef unrelated; end\ndef orderTotal\nfirst\nBODYEDITend\nend\n",
        "CALL\n",
        "# orderTotal\nOrder.new.orderTotal\n",
        "def roundCents\n  halfEven\nend\n",
    );
}

#[test]
fn any_other_gets_thirty_lines_around_each_hunk() {
    let version = |middle: &str| {
        let line = |number| {
            if number == 100 {
                format!("{middle}\n")
            } else {
                format!("line {number}\n")
            }
        };
        (1..200).map(line).collect::<String>()
    };
    let repo = Repo::with(&[("a.ex", &version("old"))]);
    let enclosing = repo
        .commit(&[("a.ex", &version("new"))])
        .survey()
        .text(Bearing::Encloses);
    assert!(
        enclosing.starts_with("line 70\n") && enclosing.ends_with("line 130\n"),
        "{enclosing}"
    );
}
