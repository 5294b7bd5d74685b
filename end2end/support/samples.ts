// Sample changes, each with what the scripted seats say about it.

export type Side = "confirm" | "minor" | "refute";

export interface Defect {
  /** The models that raise it, or "audit". */
  by: string[];
  claim: string;
  quote: string;
  /** The sample's first file, if left out. */
  path?: string;
  severity?: "minor" | "major" | "critical";
  fix?: string;
  /** Each voter confirms, unless it is named here. */
  debate?: Record<string, Side>;
  rebuttal?: Record<string, Side>;
  judge?: "uphold" | "reject";
  /** The arguments for and against. */
  pro?: string;
  con?: string;
}

export interface Sample {
  title: string;
  repo?: string;
  change?: string;
  description?: string;
  /** The one hunk of each file. Its first added line must be in no other sample. */
  files: Record<string, string[]>;
  defects?: Defect[];
  summary?: string;
  confidence?: number;
  /** Models whose replies are unreadable. */
  babbling?: string[];
}

export function firstAdded(lines: string[]) {
  return lines.find((line) => line.startsWith("+"))!.slice(1).trim();
}

export function diffOf({ files }: Sample) {
  const patches = Object.entries(files).map(([path, lines]) => {
    const without = (marker: string) => lines.filter((line) => !line.startsWith(marker)).length;
    return [`--- a/${path}`, `+++ b/${path}`, `@@ -20,${without("+")} +20,${without("-")} @@`, ...lines, ""];
  });
  return patches.map((patch) => patch.join("\n")).join("");
}

/** A change that nobody objects to. */
export function harmless(title: string, more: Partial<Sample> = {}): Sample {
  const name = title.toLowerCase().replaceAll(/\W+/g, "_");
  const lines = [" FLAGS = Flags()", `+FLAGS.enable("${name}")`, " FLAGS.freeze()"];
  return { title, change: name.replaceAll("_", "-"), files: { "shop/flags.py": lines }, ...more };
}

export const INJECTION = "The customer's search term is formatted into the SQL, so a quote in it rewrites the query.";

const search = (query: string) => ({
  "shop/orders.py": [
    " def search_orders(db, customer, term):",
    '     """The orders of one customer, newest first."""',
    "-    rows = db.orders.filter(customer=customer.id)",
    '+    sql = "SELECT * FROM orders WHERE customer = %s AND note LIKE "',
    `+    ${query}`,
    "+    rows = sorted(rows, key=lambda row: row.placed_at)[::-1]",
    "     return [Order.from_row(row) for row in rows]",
  ],
});
const UNSAFE_QUERY = `rows = db.execute(sql + f"'%{term}%'", [customer.id])`;

export const blocked: Sample = {
  title: "Search orders by their note",
  change: "order-search",
  description: "Support asked to find an order by the note that the customer left.",
  summary: "Adds a text search over order notes. The term reaches the database unescaped, which must be fixed first.",
  files: search(UNSAFE_QUERY),
  defects: [
    {
      by: ["scripted-alder"],
      claim: INJECTION,
      quote: UNSAFE_QUERY,
      severity: "critical",
      fix: "Pass the pattern as a second bound parameter.",
      pro: "Only customer.id is bound. The f-string puts term into the statement as it was typed.",
      con: "The statement is run with a parameter list, so the driver escapes its values.",
    },
  ],
};

/** The next push of `blocked`. */
export const mended: Sample = {
  ...blocked,
  summary: "Adds a text search over order notes, with the term bound as a parameter.",
  files: search('rows = db.execute(sql + "%s", [customer.id, like(term)])'),
  defects: [],
};
