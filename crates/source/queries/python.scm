(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @type
(assignment left: (identifier) @name) @value
[(import_statement) (import_from_statement)] @import
