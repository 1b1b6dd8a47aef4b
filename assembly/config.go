package assembly

// Config is a home's config.yaml.
type Config struct {
	Intelligences map[string]Intelligence
}

// Intelligence is a row of the home's table: a named choice of model.
type Intelligence struct{ Provider, Model, Reasoning string }
