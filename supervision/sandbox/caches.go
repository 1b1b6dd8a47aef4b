package sandbox

import (
	"cmp"
	"os"
	"slices"
)

// Caches makes dir a cache that every stage may write, since compilers fail
// without one, and returns the variables that point them at it. A cache that the
// operator made writable stays in use.
func (p *Policy) Caches(dir string) (environ []string, err error) {
	if p == nil {
		return nil, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	user, _ := os.UserHomeDir()
	usual := cmp.Or(os.Getenv("XDG_CACHE_HOME"), user+"/.cache")
	for _, cache := range []struct{ variable, usual, own string }{
		{"XDG_CACHE_HOME", usual, dir},
		{"GOCACHE", usual + "/go-build", dir + "/go-build"},
		{"CCACHE_DIR", usual + "/ccache", dir + "/ccache"},
		{"npm_config_cache", user + "/.npm", dir + "/npm"},
	} {
		path := cmp.Or(os.Getenv(cache.variable), cache.usual)
		if !slices.ContainsFunc(p.writable, func(open string) bool { return within(realPath(path), open) }) {
			path = cache.own
		}
		environ = append(environ, cache.variable+"="+path)
	}
	p.writable = append(p.writable, realPath(dir))
	return environ, nil
}
