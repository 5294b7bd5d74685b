export default {
  extends: "stylelint-config-standard",
  rules: {
    // A short rule is written on one line.
    "declaration-block-single-line-max-declarations": null,
    // Rules are grouped by component, and this compares the last selector of unrelated ones.
    "no-descending-specificity": null,
  },
};
