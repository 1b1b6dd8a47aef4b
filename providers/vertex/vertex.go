// Package vertex serves the google-vertex wire API: Gemini's, at Google Cloud's
// addresses and with its credentials. Importing it makes that API available.
package vertex

import (
	"cmp"

	"bot/providers"
	"bot/providers/catalog"
	"bot/providers/gemini"
	"bot/providers/internal/wire"
)

func init() { wire.Clouds[catalog.Vertex] = open }

func open(config wire.Config, ambient wire.Ambient) (providers.Model, error) {
	scope, location := "", "global" // an API key implies its project
	if !ambient.Keyed {
		found, err := findCredential(&config, ambient)
		if err != nil {
			return nil, err
		}
		project := cmp.Or(ambient.Variable("GOOGLE_CLOUD_PROJECT"), ambient.Variable("GCLOUD_PROJECT"), found.Project, found.QuotaProject)
		if project == "" {
			return nil, &wire.Missing{Cause: "has no project", Action: "run: export GOOGLE_CLOUD_PROJECT=YOUR_PROJECT"}
		}
		// There is no default, because the location decides where data goes.
		if location = ambient.Variable("GOOGLE_CLOUD_LOCATION"); location == "" {
			return nil, &wire.Missing{Cause: "has no location", Action: "run: export GOOGLE_CLOUD_LOCATION=global, or name a region there"}
		}
		if err := wire.Place(location, "GOOGLE_CLOUD_LOCATION"); err != nil {
			return nil, err
		}
		scope = "/projects/" + wire.Segment(project) + "/locations/" + location
		config.Access = found.bearing(config.Access)
	}
	config.BaseURL = wire.Endpoint(wire.Versioned(cmp.Or(config.BaseURL, address(location))), scope+"/publishers/google")
	return gemini.New(config)
}

func address(location string) string {
	switch location {
	case "global":
		return "https://aiplatform.googleapis.com"
	case "us", "eu":
		return "https://aiplatform." + location + ".rep.googleapis.com"
	}
	return "https://" + location + "-aiplatform.googleapis.com"
}
