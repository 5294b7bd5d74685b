[
  (function_declaration name: (_) @name)
  (generator_function_declaration name: (_) @name)
  (method_definition name: (_) @name)
  (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)])
  (assignment_expression left: (_) @name right: [(arrow_function) (function_expression)])
  (pair key: (_) @name value: [(arrow_function) (function_expression)])
] @function
[(class_declaration name: (_) @name) (class name: (_) @name)] @type
(program (_ (variable_declarator name: (identifier) @name) @value))
(export_statement declaration: (_ (variable_declarator name: (identifier) @name) @value))
(import_statement) @import
(program
  (_ (variable_declarator value: (call_expression function: (identifier) @_callee))) @import
  (#eq? @_callee "require"))
