; Added to C's.
[(class_specifier name: (_) @name body: (_)) (alias_declaration name: (_) @name)] @type
