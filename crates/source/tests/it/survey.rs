//! Whose uses are found, and in what order.

use rules::change::Bearing;

use crate::repo::Repo;

const BEFORE: &str = "def order_total(lines):\n    return 1\n";
const AFTER: &str = "def order_total(lines, currency):\n    return 1\n";
const USE: &str = "order_total([])\n";

#[test]
fn code_comes_before_tests_and_near_before_far() {
    let paths = [
        "shop/cart/near.py",
        "shop/middle.py",
        "admin/jobs/far.py",
        "shop/cart/test_near.py",
    ];
    let repo = Repo::with(&paths.map(|path| (path, USE)));
    repo.commit(&[("shop/cart/pricing.py", BEFORE), ("secrets/own.py", USE)]);
    let found = repo.commit(&[("shop/cart/pricing.py", AFTER)]).survey();
    assert_eq!(
        found.uses("order_total"),
        paths.map(|path| format!("{path}:1"))
    );
}

#[test]
fn every_use_is_counted_though_few_are_kept() {
    let repo = Repo::with(&[("pricing.py", BEFORE), ("many.py", &USE.repeat(500))]);
    let found = repo.commit(&[("pricing.py", AFTER)]).survey();
    assert_eq!(found.uses("order_total").len(), 30);
    let counted = Bearing::Uses {
        name: "order_total".into(),
        of: 500,
    };
    assert!(found.0.iter().any(|related| related.bearing == counted));
}

#[test]
fn what_is_renamed_or_removed_is_looked_for_by_its_old_name() {
    let repo = Repo::with(&[
        ("pricing.py", BEFORE),
        ("pay.py", &format!("import pricing\n{USE}")),
    ]);
    repo.commit(&[("pricing.py", &BEFORE.replace("order_total", "basket_total"))]);
    assert_eq!(repo.survey().uses("order_total"), ["pay.py:2"]);

    repo.commit(&[("pricing.py", BEFORE)])
        .git("mv pricing.py prices.py");
    assert_eq!(repo.commit(&[]).survey().uses("pricing"), ["pay.py:1"]);
    repo.git("rm prices.py");
    assert_eq!(repo.commit(&[]).survey().uses("order_total"), ["pay.py:2"]);
}

#[test]
fn a_constructor_is_used_by_the_name_of_its_class() {
    let class = |arguments| format!("class Order:\n    def __init__({arguments}):\n        pass\n");
    let repo = Repo::with(&[
        ("order.py", &class("self")),
        ("pay.py", "x = Order(\n    1,\n)\n"),
    ]);
    let found = repo.commit(&[("order.py", &class("self, id"))]).survey();
    assert_eq!(found.uses("Order"), ["pay.py:1"]);
    assert_eq!(found.0.last().unwrap().core, 1..4);
}

#[test]
fn a_common_name_is_told_from_its_namesakes() {
    let constructor = |arguments| format!("impl Order {{\n    fn new({arguments}) {{}}\n}}\n");
    let repo = Repo::with(&[
        ("src/order.rs", &constructor("")),
        ("src/a.rs", &"fn a() { Vec::new(); }\n".repeat(100)),
        (
            "src/far/away/pay.rs",
            "fn pay() {\n    String::new();\n    Order::new();\n}\n",
        ),
    ]);
    let uses = repo
        .commit(&[("src/order.rs", &constructor("id: u8"))])
        .survey()
        .uses("new");
    assert!(
        uses[0] == "src/far/away/pay.rs:3" && uses.len() <= 10,
        "{uses:?}"
    );
}

#[test]
fn a_method_is_used_through_values_of_its_type_only() {
    let class = |arguments| format!("class Order:\n    def total({arguments}):\n        pass\n");
    let pay = "from order import Order\nfrom tax import Tax\n\
        def pay(first: Order):\n    first.total()\n\
        def levy(first: Tax):\n    first.total()\n\
        def count():\n    Tax.total(None)\n";
    let repo = Repo::with(&[
        ("order.py", &class("self")),
        (
            "tax.py",
            "class Tax:\n    def total(self):\n        return self.total()\n",
        ),
        ("pay.py", pay),
    ]);
    let found = repo.commit(&[("order.py", &class("self, day"))]).survey();
    assert_eq!(found.uses("total"), ["pay.py:4"]);
}

#[test]
fn a_method_with_no_namesake_is_used_through_anything() {
    let class =
        |arguments| format!("class Cache:\n    def evict_stale({arguments}):\n        pass\n");
    let repo = Repo::with(&[
        ("cache.py", &class("self")),
        ("job.py", "SHARED.evict_stale()\n"),
    ]);
    let found = repo.commit(&[("cache.py", &class("self, age"))]).survey();
    assert_eq!(found.uses("evict_stale"), ["job.py:1"]);
}

#[test]
fn a_type_with_no_name_fails_nothing() {
    let broken = |number| format!("// é\nimpl<T> {{ fn order_total() {{ {number} }} }}\n");
    let repo = Repo::with(&[
        ("a.rs", &broken(1)),
        ("b.rs", "// é\nfn pay() { a.order_total(); }\n"),
    ]);
    let found = repo.commit(&[("a.rs", &broken(2))]).survey();
    assert_eq!(found.uses("order_total"), ["b.rs:2"]);
}

#[test]
fn a_file_with_its_own_function_of_that_name_uses_its_own() {
    let repo = Repo::with(&[
        ("pricing.py", BEFORE),
        ("rival.py", &format!("import pricing\n{BEFORE}{USE}")),
        ("pay.py", &format!("import pricing\npricing.{USE}")),
    ]);
    let found = repo.commit(&[("pricing.py", AFTER)]).survey();
    assert_eq!(found.uses("order_total"), ["pay.py:2"]);
}

#[test]
fn an_edit_to_a_comment_or_a_docstring_alters_nothing() {
    for body in [
        "# WORDS\n    return 1",
        "return 1  # WORDS",
        "\"\"\"WORDS\"\"\"\n    return 1",
    ] {
        let with = |words| format!("def order_total():\n    {}\n", body.replace("WORDS", words));
        let repo = Repo::with(&[("pricing.py", &with("One")), ("pay.py", USE)]);
        let found = repo.commit(&[("pricing.py", &with("Two"))]).survey();
        assert_eq!(found.uses("order_total"), [""; 0], "{body}");
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_result() {
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let [plain, saved] = [str::to_owned, windows].map(|save: fn(&str) -> String| {
        let repo = Repo::with(&[("pricing.py", &save(BEFORE)), ("pay.py", &save(USE))]);
        repo.commit(&[("pricing.py", &save(AFTER))]).survey().0
    });
    assert_eq!(plain, saved);
}

#[test]
fn a_huge_minified_binary_or_broken_file_fails_nothing() {
    let repo = Repo::with(&[
        ("pricing.py", BEFORE),
        ("huge.py", &USE.repeat(300_000)),
        ("minified.py", &"order_total([]);".repeat(20_000)),
        ("binary.py", &format!("\0{USE}")),
        ("nested.py", &format!("{}order_total", "(\n".repeat(20_000))),
        ("broken.py", &format!("def (:\n{USE}")),
    ]);
    let uses = repo
        .commit(&[("pricing.py", AFTER)])
        .survey()
        .uses("order_total");
    assert!(uses.contains(&"broken.py:2".to_owned()), "{uses:?}");
    assert!(
        uses.iter()
            .all(|one| one.starts_with("broken") || one.starts_with("nested")),
        "{uses:?}"
    );
}

#[test]
fn work_on_an_abandoned_tree_fails_and_shows_nothing() {
    let tree = Repo::with(&[("a.py", "def total():\n    return 1\n")]).tree();
    tree.abandon();
    let diff = rules::change::diff::Diff::parse(
        b"--- /dev/null\n+++ b/a.py\n@@ -0,0 +1,2 @@\n+def total():\n+    return 1\n",
    )
    .unwrap();
    let files = rules::change::ChangedFile::measure(
        &diff,
        &Default::default(),
        &rules::settings::Rule::default_for(2),
    );
    let surveyed = empanel_source::survey(&diff, &files, &[], Some(&tree));
    assert!(matches!(
        surveyed,
        Err(empanel_source::SourceError::Abandoned)
    ));
}
