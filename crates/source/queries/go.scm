(function_declaration name: (_) @name) @function
(method_declaration receiver: (_) @owner name: (_) @name) @function
(method_elem name: (_) @name) @function
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type
[
  (const_spec name: (identifier) @name)
  (var_spec name: (identifier) @name)
  (field_declaration name: (_) @name)
] @value
(import_declaration) @import
