//! The tokens that a call used, and their price.

use rules::settings::Price;

#[derive(Debug, Default)]
pub(crate) struct Tokens {
    /// With those read from and written to the cache.
    pub input: u64,
    pub cached: u64,
    pub cache_write: u64,
    pub output: u64,
    /// The charge, if the provider states it.
    pub usd: Option<f64>,
}

impl Tokens {
    pub fn cost(&self, price: Price) -> f64 {
        let fresh = self.input.saturating_sub(self.cached + self.cache_write);
        let lines = [
            (fresh, price.input),
            (self.cached, price.cached_input.unwrap_or(price.input)),
            (self.cache_write, price.cache_write.unwrap_or(price.input)),
            (self.output, price.output),
        ];
        lines
            .iter()
            .map(|(tokens, price)| *tokens as f64 * price / 1e6)
            .sum()
    }
}
