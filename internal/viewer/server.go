package viewer

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"bot/internal/failure"
	"bot/internal/home"
	"bot/internal/record"
)

// keptChildren is how many children's records stay folded between requests.
const keptChildren = 16

// Server serves one run to whoever knows its token.
type Server struct {
	home  home.Home
	name  string
	token string
	page  page

	mu       sync.Mutex
	root     *subject
	children []*subject // the latest asked for is last
}

// NewServer reads the run once, so that one which cannot be shown is an error here.
func NewServer(h home.Home, name string) (*Server, error) {
	s := &Server{home: h, name: name, token: rand.Text(), page: buildPage("'self'"), root: newSubject(folder{runDir: h.RunDir(name)})}
	return s, s.root.refresh()
}

// Listen takes a loopback port, any free one for 0, and gives the page's address.
func (s *Server) Listen(port int) (listener net.Listener, address string, err error) {
	if listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))); err != nil {
		return nil, "", failure.Dependency("port-unavailable", "%w; choose another --port, or leave it out", err)
	}
	return listener, "http://" + listener.Addr().String() + "/" + s.token + "/", nil
}

// Serve answers on listener until ctx is done.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", s.page.policy+"; frame-ancestors 'none'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	token, resource, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !namesLoopback(r.Host):
		http.Error(w, "This page answers only as 127.0.0.1 or localhost.", http.StatusForbidden)
	case subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "Open the whole address that `bot run view` printed.", http.StatusNotFound)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "This page changes nothing.", http.StatusMethodNotAllowed)
	case !slash:
		http.Redirect(w, r, "/"+s.token+"/", http.StatusFound)
	case resource == "":
		header.Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, s.page.head+s.page.tail)
	case resource == "run" || resource == "stage":
		s.answer(w, resource, r.URL.Query())
	default:
		http.NotFound(w, r)
	}
}

// namesLoopback turns away a site that has pointed its own name at this
// machine. Any port will do, so that the page works through `ssh -L`.
func namesLoopback(host string) bool {
	return slices.Contains([]string{"127.0.0.1", "localhost", "::1"}, strings.ToLower((&url.URL{Host: host}).Hostname()))
}

// errorDocument stands in for a document that cannot be made.
type errorDocument struct {
	Error string `json:"error"`
	Cause string `json:"cause"`
}

func errorDocumentOf(err error) errorDocument {
	failed := failure.From(err)
	if errors.Is(err, fs.ErrNotExist) {
		return errorDocument{"it has no record in the run's directory", failed.Cause}
	}
	return errorDocument{problem(err), failed.Cause}
}

func (s *Server) answer(w http.ResponseWriter, resource string, query url.Values) {
	w.Header().Set("Content-Type", "application/json")
	encoded, err := s.encode(resource, query)
	if err != nil {
		status := http.StatusUnprocessableEntity
		if failure.From(err).Code == failure.HomeNotFound {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		encoded, _ = json.Marshal(errorDocumentOf(err))
	}
	_, _ = w.Write(encoded)
}

// encode holds the lock while the document points into a fold, and no longer.
func (s *Server) encode(resource string, query url.Values) ([]byte, error) {
	whole := func(name string) int {
		n, _ := strconv.Atoi(query.Get(name))
		return max(n, 0)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	live, err := s.home.Live(s.name)
	if err != nil {
		return nil, err
	}
	subject, err := s.subject(query.Get("child"))
	if err != nil {
		return nil, err
	}
	if resource == "run" {
		return json.Marshal(subject.document(live, whole("since")))
	}
	stage, err := subject.stageDocument(query.Get("stage"), whole("repeat"), whole("from"))
	if err != nil {
		return nil, err
	}
	return json.Marshal(stage)
}

func (s *Server) subject(child string) (*subject, error) {
	if child == "" {
		return s.root, s.root.refresh()
	}
	found, err := childSubject(s.root.folder, child)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(s.children, func(kept *subject) bool { return kept.child == child }); i >= 0 {
		found = s.children[i]
		s.children = slices.Delete(s.children, i, i+1)
	}
	s.children = append(s.children[max(len(s.children)+1-keptChildren, 0):], found)
	return found, found.refresh()
}

// childSubject refuses a path that is not where a run keeps a child.
func childSubject(root folder, child string) (*subject, error) {
	if !fs.ValidPath(child) || !strings.HasPrefix(child, "stages/") || path.Base(path.Dir(child)) != record.ChildrenDir {
		return nil, failure.NotFound("run-missing", "%q is not the directory of a child run", child)
	}
	root.child = child
	return newSubject(root), nil
}
