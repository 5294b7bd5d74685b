[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @function
[
  (class_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
  (record_declaration name: (_) @name)
  (annotation_type_declaration name: (_) @name)
] @type
[
  (field_declaration declarator: (_) @name)
  (constant_declaration declarator: (_) @name)
  (enum_constant name: (_) @name)
] @value
(import_declaration) @import
