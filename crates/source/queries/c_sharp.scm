[
  (method_declaration name: (_) @name)
  (constructor_declaration name: (_) @name)
  (local_function_statement name: (_) @name)
  (property_declaration name: (_) @name)
] @function
[
  (class_declaration name: (_) @name)
  (interface_declaration name: (_) @name)
  (struct_declaration name: (_) @name)
  (record_declaration name: (_) @name)
  (enum_declaration name: (_) @name)
  (delegate_declaration name: (_) @name)
] @type
[
  (field_declaration (variable_declaration (variable_declarator name: (_) @name)))
  (enum_member_declaration name: (_) @name)
] @value
(using_directive) @import
