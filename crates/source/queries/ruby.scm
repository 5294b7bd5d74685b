[(method name: (_) @name) (singleton_method name: (_) @name)] @function
[(class name: (_) @name) (module name: (_) @name)] @type
(assignment left: (constant) @name) @value
(program
  (call method: (identifier) @_callee) @import
  (#any-of? @_callee "require" "require_relative"))
