//! The stated limits. The manual lists each of them.

/// A diff as it is stored. The hunks of its largest files are omitted to keep it within this.
pub const DIFF_BYTES: usize = 16 << 20;
/// Each line and each file of a diff takes far more memory than its text.
pub const DIFF_LINES: usize = 1_000_000;
pub const DIFF_FILES: usize = 30_000;
/// A diff as git or a forge gives it.
pub const RAW_DIFF_BYTES: usize = 256 << 20;
/// One provider response, envelope included.
pub const REPLY_BYTES: usize = 1 << 20;
/// A changed file or project document above this size is never loaded whole.
pub const WHOLE_FILE_BYTES: usize = 256 << 10;
/// A file of the repository above this size is listed, and never read or searched.
pub const SOURCE_FILE_BYTES: u64 = 4 << 20;
pub const SOURCE_FILES: usize = 500_000;
pub const LOOKUPS_PER_TURN: usize = 8;
pub const LOOKUP_ROUNDS: u32 = 10;
pub const EVIDENCE_PER_FINDING: usize = 3;
pub const GUIDANCE_CHARS: usize = 10_000;
/// A repository name, change key, title, email or model name.
pub const NAME_CHARS: usize = 300;
/// A changed file's path.
pub const PATH_BYTES: usize = 1_024;
/// A description, or one comment of the discussion.
pub const PROSE_CHARS: usize = 100_000;
/// The reason for an appeal, a decision or a change of settings.
pub const REASON_CHARS: usize = 4_000;
/// How many of one reply's findings go on to the debate.
pub const FINDINGS_PER_REPLY: usize = 10;
/// How many of one reply's findings are kept, and how many that were struck.
pub const FINDINGS_KEPT_PER_REPLY: usize = 50;
pub const MIN_CONTEXT_TOKENS: u32 = 4_000;
/// Unless a seat says otherwise, a quarter of the context is kept for the reply, and no more than
/// this.
pub const USUAL_REPLY_TOKENS: u32 = 16_000;
pub const SETTINGS_BYTES: usize = 1 << 20;
/// A request that carries a diff, with room for its escaping and the rest of the pack.
pub const SUBMISSION_BYTES: usize = 32 << 20;
/// Every other request.
pub const REQUEST_BYTES: usize = 256 << 10;
