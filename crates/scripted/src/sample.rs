//! A small change with a known defect.

use crate::Finding;

pub const PATH: &str = "src/orders.py";
pub const UNSAFE_LINE: &str =
    r#"rows = db.execute(f"SELECT * FROM orders WHERE customer = '{customer}'")"#;
pub const SAFE_LINE: &str =
    r#"rows = db.execute("SELECT * FROM orders WHERE customer = ?", [customer])"#;

/// Adds [`PATH`], with [`UNSAFE_LINE`] as line 2.
pub fn diff() -> String {
    orders(UNSAFE_LINE)
}

/// The same change with the defect mended.
pub fn fixed_diff() -> String {
    orders(SAFE_LINE)
}

pub fn injection() -> Finding {
    Finding {
        line: 2,
        ..Finding::major(
            PATH,
            UNSAFE_LINE,
            "SQL injection: customer is formatted into the orders query",
        )
    }
}

/// [`injection`], with the patch that mends it.
pub fn patched_injection() -> Finding {
    Finding {
        patch: Some([UNSAFE_LINE, SAFE_LINE].map(|line| format!("    {line}"))),
        ..injection()
    }
}

/// [`injection`], as three seats might word it. No two claims have enough words in common to be
/// grouped by them.
pub fn wordings() -> [Finding; 3] {
    let worded = |claim: &str| Finding {
        claim: claim.into(),
        ..injection()
    };
    [
        injection(),
        worded("Untrusted input reaches the database unescaped"),
        worded("An apostrophe lets an attacker dump every row"),
    ]
}

/// A harmless change, whose content differs for each `number`.
pub fn harmless(number: usize) -> String {
    new_file(
        &format!("src/limit_{number}.py"),
        &format!("PAGE_SIZE = {number}"),
    )
}

/// A git diff that adds one file. Diffs of different files can be concatenated.
pub fn new_file(path: &str, text: &str) -> String {
    let added: String = text.lines().map(|line| format!("+{line}\n")).collect();
    let count = text.lines().count();
    format!(
        "diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{count} @@\n{added}"
    )
}

fn orders(query: &str) -> String {
    new_file(
        PATH,
        &format!("def orders_of(db, customer):\n    {query}\n    return rows.fetchall()"),
    )
}
