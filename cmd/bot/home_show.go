package main

import (
	"cmp"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"bot/internal/cli"
	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/readout"
	"bot/providers/pifiles"
)

func init() { register("home", homeShowCommand) }

type homeFacts struct {
	Home           string `json:"home"`
	Initialized    bool   `json:"initialized"`
	InstallationID string `json:"installationId,omitempty"`
	Paths          struct {
		Config       homePath `json:"config"`
		Runs         homePath `json:"runs"`
		Assemblies   homePath `json:"assemblies"`
		Installation homePath `json:"installation"`
		Cache        homePath `json:"cache"`
		PiAuth       homePath `json:"piAuth"`
	} `json:"paths"`
}

type homePath struct {
	Path   string `json:"path"`
	Exists bool   `json:"exists"`
}

func lookAt(path string) homePath {
	_, err := os.Stat(path)
	return homePath{path, err == nil}
}

func (p homePath) String() string {
	if p.Exists {
		return p.Path
	}
	return p.Path + " (absent)"
}

func homeShowCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "show",
		Short: "Show the home's identity and where bot keeps things",
		Example: `  bot home show
  bot home show --home ./ci-home --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			h, err := cli.Home(cmd)
			if err != nil {
				return err
			}
			facts, err := describeHome(h)
			if err != nil {
				return err
			}
			return answer(cmd, facts, facts.print)
		},
	}
}

func describeHome(h home.Home) (*homeFacts, error) {
	if info, err := os.Stat(h.Dir); err == nil && !info.IsDir() {
		return nil, failure.New(failure.HomeInvalid, "path-not-directory", "%s is not a directory; name a home with --home or BOT_HOME", h.Dir)
	}
	id, err := h.InstallationID()
	if err != nil {
		return nil, err
	}
	scratch, _ := home.ScratchRootPath() // with no HOME there is none, which an empty path says
	pi := pifiles.Locate(pifiles.Env{"HOME": os.Getenv("HOME"), "PI_CODING_AGENT_DIR": os.Getenv("PI_CODING_AGENT_DIR")})
	facts := &homeFacts{Home: h.Dir, Initialized: id != "", InstallationID: id}
	paths := &facts.Paths
	paths.Config, paths.Runs, paths.Assemblies = lookAt(h.Config()), lookAt(h.Runs()), lookAt(h.Assemblies())
	paths.Installation, paths.Cache, paths.PiAuth = lookAt(h.Installation()), lookAt(scratch), lookAt(filepath.Join(string(pi), "auth.json"))
	return facts, nil
}

func (f *homeFacts) print(w io.Writer) {
	table := readout.NewTable()
	table.Row("Home", f.Home)
	table.Row("Identity", cmp.Or(f.InstallationID, "none yet; the first run makes one"))
	table.Row("Installation", f.Paths.Installation.String())
	table.Row("Config", f.Paths.Config.String())
	table.Row("Assemblies", f.Paths.Assemblies.String())
	table.Row("Runs", f.Paths.Runs.String())
	table.Row("Cache", f.Paths.Cache.String())
	table.Row("Credentials", f.Paths.PiAuth.String())
	table.Print(w)
}
