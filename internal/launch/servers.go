package launch

import (
	"context"
	"os"
	"slices"
	"strings"

	"bot/actors"
	"bot/internal/failure"
	"bot/internal/mcp"
	"bot/internal/secrets"
	"bot/providers/catalog"
)

// defineServers finds the plan's MCP servers. Even a run that has none keeps
// the secrets of mcp.json from its agents.
func (j *job) defineServers() (err error) {
	config, environ := mcp.Load(j.Home.Dir), os.Environ()
	if named := config.Guard(environ, j.cast.Masker); len(named) > 0 {
		j.cast.Environ = secrets.Scrub(j.cast.Environ, named)
	}
	j.servers, err = config.Resolve(j.Plan, environ, j.Sandbox == SandboxOffline)
	return err
}

// startServers uses the run's own spawner, so the processes that pass the health
// check go on to serve the run.
func startServers(ctx context.Context, setup *actors.Setup, definitions []mcp.Definition) error {
	if len(definitions) == 0 {
		return nil
	}
	workspace, err := serversWorkspace(ctx, setup, definitions)
	if err != nil {
		return err
	}
	host := mcp.Host{Scope: setup.Spawner.NewScope(), Workspace: workspace, Environ: setup.Environ, Masker: setup.Masker}
	if setup.Sandbox != nil { // an agent could otherwise do through a server what it may not do itself
		tmp := setup.Scratch + "/mcp"
		if err := os.MkdirAll(tmp, 0o700); err != nil {
			return failure.Filesystem("make the MCP servers' temporary folder: %w", err)
		}
		host.Scope.Cell, host.Overrides = setup.Sandbox.Cell(workspace, workspace, tmp), append(slices.Clip(setup.Overrides), "TMPDIR="+tmp)
	}
	if setup.Servers, err = mcp.Start(ctx, definitions, host); err != nil {
		return err
	}
	if err = fitTools(setup); err != nil {
		setup.Servers.Close(ctx)
	}
	return err
}

// keepServersOut refuses a server that could not follow the agents into their worktrees.
func keepServersOut(servers []mcp.Definition, checkout string, perItem bool) error {
	for _, server := range servers {
		if perItem && server.UsesWorkspace() {
			return failure.Request("option-conflict", `the MCP server %s is shared, and cannot follow each item into its worktree; `+
				`give it an absolute "cwd" elsewhere and no ${workspaceFolder}, or use plain --worktree`, server.Name())
		}
		if folder := server.FolderIn(checkout); folder != "" {
			return failure.Request("option-conflict", "the MCP server %s would work in your checkout, as its entry names %s; "+
				"write ${workspaceFolder} there, or leave out --worktree", server.Name(), folder)
		}
	}
	return nil
}

// serversWorkspace opens the run's worktree early if a server is to start in it.
func serversWorkspace(ctx context.Context, setup *actors.Setup, definitions []mcp.Definition) (string, error) {
	trees, own := setup.Worktrees, setup.Start.Worktree
	if trees == nil {
		return setup.Plan.Workdir, nil
	}
	if trees.Ready = slices.ContainsFunc(definitions, func(d mcp.Definition) bool { return d.IsProgram() }); trees.Ready {
		if err := trees.Root.Open(ctx, own.Base, own.Branch, trees.Workspace()); err != nil {
			return "", failure.Filesystem("make the worktree: %w", err)
		}
	}
	return trees.Workspace(), nil
}

// fitTools refuses a list of tools that a model's API would reject at its first request.
func fitTools(setup *actors.Setup) error {
	const most, ours = 128, 10
	limited := []string{catalog.Completions, catalog.Responses, catalog.AzureResponses, catalog.CodexResponses}
	for agent, options := range setup.Plan.Agents() {
		served := len(setup.Servers.Tools(agent.MCP))
		for _, model := range setup.Models(options) {
			if info := model.Info(); served > most-ours && slices.Contains(limited, info.API) {
				return failure.Request("value-invalid", `%s gets %d tools from %s, and the API of %s has room for %d beside bot's own; list fewer servers, or set "includeTools" in mcp.json`,
					agent.Document, served, strings.Join(agent.MCP, " and "), info.Provider, most-ours)
			}
		}
	}
	return nil
}
