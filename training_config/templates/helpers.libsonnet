// Functions that the templates share.
{
  // An environment variable beats the recipe.
  variable(name, otherwise):: if std.extVar(name) == '' then otherwise else std.extVar(name),

  chooses_encoder(config):: self.variable('SPAN_NER_ENCODER', config.encoder) == 'auto',

  as_list(value):: if value == null then [] else if std.isArray(value) then value else [value],

  // A registered part is given by its name, or by its `type` and arguments.
  as_part(value):: if std.isString(value) then { type: value } else value,

  without_nulls(object):: { [key]: object[key] for key in std.objectFields(object) if object[key] != null },
}
