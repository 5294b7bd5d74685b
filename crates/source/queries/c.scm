[(function_definition declarator: (_) @name) (preproc_function_def name: (_) @name)] @function
[
  (struct_specifier name: (_) @name body: (_))
  (union_specifier name: (_) @name body: (_))
  (enum_specifier name: (_) @name body: (_))
  (type_definition declarator: (_) @name)
] @type
[
  (declaration declarator: (_) @name)
  (field_declaration declarator: (_) @name)
  (enumerator name: (_) @name)
  (preproc_def name: (_) @name)
] @value
(preproc_include) @import
