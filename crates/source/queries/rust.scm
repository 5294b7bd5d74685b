[
  (function_item name: (_) @name)
  (function_signature_item name: (_) @name)
  (macro_definition name: (_) @name)
] @function
[
  (struct_item name: (_) @name)
  (enum_item name: (_) @name)
  (union_item name: (_) @name)
  (type_item name: (_) @name)
  (trait_item name: (_) @name)
] @type
[
  (const_item name: (_) @name)
  (static_item name: (_) @name)
  (field_declaration name: (_) @name)
  (enum_variant name: (_) @name)
] @value
(impl_item type: (_) @name) @scope
(use_declaration) @import
