package launch

import (
	"context"
	"os"
	"path/filepath"

	"bot/internal/home"
	"bot/providers/pifiles"
)

// credentialVariables name a file or folder that a cloud's keys are read from.
var credentialVariables = []string{
	"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG",
	"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
}

// credentialFiles are named apart from their folders, as each may be a link out of it.
var credentialFiles = []string{"auth.json", "models.json", "credentials.json", "credentials", "config", "application_default_credentials.json"}

// credentialPaths are the places, of those that exist, where a provider's key may be kept.
func credentialPaths(ctx context.Context) (paths []string) {
	user, _ := os.UserHomeDir()
	usualHome, _ := home.Locate("")
	pi := pifiles.Locate(pifiles.Env{"HOME": user, "PI_CODING_AGENT_DIR": os.Getenv("PI_CODING_AGENT_DIR")})
	places := []string{string(pi), usualHome.Dir, user + "/.pi/agent", user + "/.config/bot", user + "/.aws", user + "/.config/gcloud"}
	if config := os.Getenv("XDG_CONFIG_HOME"); config != "" {
		places = append(places, config+"/bot")
	}
	stored, _ := pi.ReadAuth(ctx) // a run that needs it is refused for what is wrong with it
	for _, name := range credentialVariables {
		places = append(places, os.Getenv(name))
		for _, credential := range stored {
			places = append(places, credential.Env[name])
		}
	}
	for _, place := range places {
		if !holdsData(place) {
			continue
		}
		place, _ = filepath.Abs(place)
		paths = append(paths, place)
		for _, name := range credentialFiles {
			if file := place + "/" + name; holdsData(file) {
				paths = append(paths, file)
			}
		}
	}
	return paths
}

// holdsData is false of /dev/null, by which a variable turns its file off.
func holdsData(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}
