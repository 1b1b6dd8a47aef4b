package contract

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1" //nolint:gosec // AWS names its token cache so
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"bot/providers"
	"bot/providers/connect"
)

// cloud is one loopback server that plays a model and every service that hands
// out credentials. All addresses in a test's files and variables are its own.
type cloud struct {
	*httptest.Server
	home   string
	issued atomic.Int64
}

const cloudSecret, cloudToken = "secret-access-key", "session-token-1"

func newCloud(t *testing.T, model http.HandlerFunc) *cloud {
	c := &cloud{home: t.TempDir()}
	const held = `"AccessKeyId":"AKID","SecretAccessKey":"` + cloudSecret + `","Token":"` + cloudToken + `","Expiration":"2999-01-01T00:00:00Z"`
	mux := http.NewServeMux()
	issue := func(pattern, header, value, answer string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if c.issued.Add(1); !strings.Contains(r.Header.Get(header), value) {
				t.Errorf("%s came without its %s", r.URL.Path, header)
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, strings.ReplaceAll(answer, "ACTION", r.FormValue("Action")))
		})
	}
	issue("/container", "Authorization", "pod-token", "{"+held+"}")
	issue("/sts", "", "", `<ACTIONResponse><ACTIONResult><Credentials><AccessKeyId>AKID</AccessKeyId><SecretAccessKey>`+cloudSecret+
		`</SecretAccessKey><SessionToken>`+cloudToken+`</SessionToken><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>`+
		`<AssumedRoleUser><Arn>arn:aws:sts::1:assumed-role/r/s</Arn></AssumedRoleUser></ACTIONResult></ACTIONResponse>`)
	issue("/sso/", "X-Amz-Sso_bearer_token", "signed-in",
		`{"roleCredentials":{"accessKeyId":"AKID","secretAccessKey":"`+cloudSecret+`","sessionToken":"`+cloudToken+`","expiration":32472144000000}}`)
	mux.Handle("PUT /latest/api/token", status(200, "imds", "X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "300"))
	mux.Handle("/latest/meta-data/iam/security-credentials/{$}", status(200, "role"))
	issue("/latest/meta-data/iam/security-credentials/role", "X-Aws-Ec2-Metadata-Token", "imds", `{"Code":"Success",`+held+"}")
	issue("/token", "", "", `{"access_token":"`+cloudToken+`","expires_in":3600}`)
	issue("/computeMetadata/", "Metadata-Flavor", "Google", `{"access_token":"`+cloudToken+`","expires_in":3600}`)
	mux.Handle("/refuses", status(400, `{"error":"invalid_grant"}`))
	mux.Handle("/down", status(503, ""))
	mux.Handle("/", model)
	c.Server = httptest.NewServer(mux)
	t.Cleanup(c.Close)
	return c
}

// situation is a machine: its variables, and the files under its home.
type situation struct {
	env   string
	files map[string]string
}

func (c *cloud) resolve(t *testing.T, provider, id string, s situation) (*connect.Resolver, providers.Model, error) {
	t.Helper()
	fill := strings.NewReplacer("$URL", c.URL, "$HOST", c.Listener.Addr().String(), "$HOME", c.home).Replace
	write := func(name, content string) {
		path := filepath.Join(c.home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill(content)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	write(".pi/agent/models.json", `{"providers":{"`+provider+`":{"baseUrl":"$URL"}}}`)
	for name, content := range s.files {
		write(name, content)
	}
	const contained = "HOME=$HOME AWS_EC2_METADATA_DISABLED=true AWS_EC2_METADATA_SERVICE_ENDPOINT=$URL " +
		"AWS_ENDPOINT_URL_STS=$URL/sts AWS_ENDPOINT_URL_SSO=$URL/sso AWS_ENDPOINT_URL_SSO_OIDC=$URL/refuses "
	env := map[string]string{}
	for entry := range strings.FieldsSeq(contained + s.env) {
		name, _, _ := strings.Cut(entry, "=")
		env[name] = fill(entry)
	}
	var environ []string
	for _, entry := range env {
		environ = append(environ, entry)
	}
	resolver := connect.New(connect.Config{Environ: environ})
	model, err := resolver.Resolve(t.Context(), connect.Choice{Provider: provider, Model: id})
	if n := c.issued.Load(); n > 0 {
		t.Errorf("resolving made %d requests", n)
	}
	return resolver, model, err
}

// works has several sessions call a model at once, on one fetched credential.
func (c *cloud) works(t *testing.T, provider, id string, s situation, secret string) {
	resolver, model, err := c.resolve(t, provider, id, s)
	if err != nil {
		t.Fatal(err)
	}
	var sessions sync.WaitGroup
	for range 8 {
		sessions.Go(func() {
			if _, err := model.Complete(t.Context(), request()); err != nil {
				t.Error(err)
			}
		})
	}
	sessions.Wait()
	var masked []string
	resolver.OnSecret(func(secret string) { masked = append(masked, secret) })
	if c.issued.Load() > 1 || !slices.Contains(masked, secret) {
		t.Errorf("%d credentials were fetched, and the secrets are %q", c.issued.Load(), masked)
	}
}

const claudeOnBedrock = "us.anthropic.claude-haiku-4-5-20251001-v1:0"

// verifying answers only requests whose signature covers what arrived.
func verifying(t *testing.T, region string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		again, _ := http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.RequestURI, nil)
		again.Header, again.ContentLength = r.Header.Clone(), int64(len(body))
		again.Header.Del("Content-Length")
		at, _ := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
		held := aws.Credentials{AccessKeyID: "AKID", SecretAccessKey: cloudSecret, SessionToken: cloudToken}
		err := v4.NewSigner().SignHTTP(r.Context(), held, again, fmt.Sprintf("%x", sha256.Sum256(body)), "bedrock", region, at)
		if got, want := r.Header.Get("Authorization"), again.Header.Get("Authorization"); err != nil || got != want {
			t.Errorf("signed as\n%s, want\n%s, %v", got, want, err)
		}
		say(bedrock{}, turn{})(w, r)
	}
}

func TestBedrockCredentials(t *testing.T) {
	const (
		keys   = "aws_access_key_id=AKID\naws_secret_access_key=" + cloudSecret + "\naws_session_token=" + cloudToken + "\n"
		region = "region=us-west-2\n"
		role   = "arn:aws:iam::1:role/r"
	)
	for name, s := range map[string]situation{
		"variables":       {env: "AWS_REGION=us-west-2 AWS_ACCESS_KEY_ID=AKID AWS_SECRET_ACCESS_KEY=" + cloudSecret + " AWS_SESSION_TOKEN=" + cloudToken},
		"default profile": {files: map[string]string{".aws/credentials": "[default]\n" + keys, ".aws/config": "[default]\n" + region}},
		"profile named in auth.json": {files: map[string]string{
			".aws/config": "[profile w]\n" + region + keys, ".pi/agent/auth.json": `{"amazon-bedrock":{"type":"api_key","env":{"AWS_PROFILE":"w"}}}`,
		}},
		"assumed role": {files: map[string]string{
			".aws/config": "[default]\n" + region + "role_arn=" + role + "\nsource_profile=b\n[profile b]\naws_access_key_id=B\naws_secret_access_key=C\n",
		}},
		"process": {files: map[string]string{
			".aws/config": "[default]\n" + region + "credential_process=. $HOME/print\n",
			"print":       `echo '{"Version":1,"AccessKeyId":"AKID","SecretAccessKey":"` + cloudSecret + `","SessionToken":"` + cloudToken + `"}'`,
		}},
		"single sign-on": {files: map[string]string{
			".aws/config": "[default]\n" + region + "sso_session=s\nsso_account_id=1\nsso_role_name=r\n[sso-session s]\nsso_region=us-east-1\nsso_start_url=$URL\n",
			fmt.Sprintf(".aws/sso/cache/%x.json", sha1.Sum([]byte("s"))): `{"accessToken":"signed-in","expiresAt":"2999-01-01T00:00:00Z"}`, //nolint:gosec // as above
		}},
		"web identity": {"AWS_REGION=us-west-2 AWS_WEB_IDENTITY_TOKEN_FILE=$HOME/t AWS_ROLE_ARN=" + role, map[string]string{"t": "jwt"}},
		"container": {
			"AWS_DEFAULT_REGION=us-west-2 AWS_CONTAINER_CREDENTIALS_FULL_URI=$URL/container AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=$HOME/t",
			map[string]string{"t": "pod-token\n"},
		},
		"instance role, asked for": {env: "AWS_REGION=us-west-2 AWS_EC2_METADATA_DISABLED=false"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newCloud(t, verifying(t, "us-west-2")).works(t, "amazon-bedrock", claudeOnBedrock, s, cloudSecret)
		})
	}
}

const (
	adc     = ".config/gcloud/application_default_credentials.json"
	located = "GOOGLE_CLOUD_PROJECT=p GOOGLE_CLOUD_LOCATION=us-east5 "
)

func signedInAt(path string) map[string]string {
	return map[string]string{adc: `{"type":"authorized_user","client_id":"i","client_secret":"s","refresh_token":"r","quota_project_id":"p","token_uri":"$URL` + path + `"}`}
}

func TestVertexCredentials(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	private := quote(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	for name, s := range map[string]situation{
		"gcloud": {located, signedInAt("/token")},
		"service account": {"GOOGLE_CLOUD_LOCATION=us-east5 GOOGLE_APPLICATION_CREDENTIALS=$HOME/k", map[string]string{
			"k": `{"type":"service_account","project_id":"p","client_email":"a@b","token_uri":"$URL/token","private_key":` + private + `}`,
		}},
		"metadata server, asked for": {env: located + "GCE_METADATA_HOST=$HOST"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newCloud(t, func(w http.ResponseWriter, r *http.Request) {
				const path = "/v1/projects/p/locations/us-east5/publishers/google/models/gemini-2.5-pro:streamGenerateContent"
				billed := r.Header.Get("X-Goog-User-Project") == "p"
				if r.URL.Path != path || r.Header.Get("Authorization") != "Bearer "+cloudToken || billed != (name == "gcloud") {
					t.Errorf("got %s with %v", r.URL, r.Header)
				}
				say(gemini{}, turn{})(w, r)
			}).works(t, "google-vertex", "gemini-2.5-pro", s, cloudToken)
		})
	}
}

var cloudModels = map[string]string{"amazon-bedrock": claudeOnBedrock, "google-vertex": "gemini-2.5-pro"}

func TestCloudRefusalsNameTheMend(t *testing.T) {
	const aws, google = "amazon-bedrock", "google-vertex"
	// The process's own environment is not the resolver's, and must not count.
	t.Setenv("AWS_ACCESS_KEY_ID", "AKID")
	t.Setenv("AWS_SECRET_ACCESS_KEY", cloudSecret)
	for _, c := range []struct {
		provider string
		situation
		says string
	}{
		{aws, situation{}, "bot auth login amazon-bedrock"},
		{aws, situation{env: "AWS_EC2_METADATA_DISABLED="}, "AWS_EC2_METADATA_DISABLED=false"},
		{aws, situation{env: "AWS_ACCESS_KEY_ID=a"}, "export both"},
		{aws, situation{env: "AWS_PROFILE=nope"}, "correct AWS_PROFILE"},
		{aws, situation{env: "AWS_BEARER_TOKEN_BEDROCK=k AWS_REGION=example.invalid/"}, "correct AWS_REGION"},
		{aws, situation{env: "AWS_CONTAINER_CREDENTIALS_FULL_URI=http://example.invalid/"}, "unencrypted"},
		{aws, situation{files: map[string]string{".aws/config": "[default]\nsso_account_id=1\nsso_role_name=r\nsso_region=r\nsso_start_url=$URL\n"}}, "aws sso login"},
		{aws, situation{"AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b", map[string]string{".pi/agent/auth.json": `{"amazon-bedrock":{"type":"api_key","key":"$NOPE"}}`}}, "NOPE is not set"},
		{google, situation{}, "gcloud auth application-default login"},
		{google, situation{env: "GOOGLE_APPLICATION_CREDENTIALS=$HOME/absent"}, "no such file"},
		{google, situation{located, map[string]string{adc: `{"type":"other"}`}}, "cannot use the credentials"},
		{google, situation{files: signedInAt("/token")}, "export GOOGLE_CLOUD_LOCATION"},
		{google, situation{env: "GCE_METADATA_HOST=$HOST"}, "export GOOGLE_CLOUD_PROJECT"},
		{google, situation{"GOOGLE_CLOUD_LOCATION=example.invalid/", signedInAt("/token")}, "correct GOOGLE_CLOUD_LOCATION"},
	} {
		_, _, err := newCloud(t, status(500, "")).resolve(t, c.provider, cloudModels[c.provider], c.situation)
		if refusal, ok := errors.AsType[*connect.Error](err); !ok || refusal.Code != connect.CredentialMissing || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestCloudFailures(t *testing.T) {
	const aws, google = "amazon-bedrock", "google-vertex"
	for _, c := range []struct {
		provider string
		situation
		kind providers.FailureKind
		says string
	}{
		{aws, situation{env: "AWS_CONTAINER_CREDENTIALS_FULL_URI=$URL/refuses"}, providers.Rejected, "could not get a credential"},
		{aws, situation{env: "AWS_CONTAINER_CREDENTIALS_FULL_URI=$URL/down"}, providers.Transient, "could not get a credential"},
		{aws, situation{env: "AWS_ACCESS_KEY_ID=a AWS_SECRET_ACCESS_KEY=b AWS_SESSION_TOKEN=" + cloudToken}, providers.Rejected, "bad token [redacted]"},
		{google, situation{located, signedInAt("/refuses")}, providers.Rejected, "invalid_grant"},
		{google, situation{located, signedInAt("/down")}, providers.Transient, "503"},
		{google, situation{located, signedInAt("/token")}, providers.Rejected, "bad token [redacted]"},
	} {
		_, model, err := newCloud(t, status(403, "bad token "+cloudToken)).resolve(t, c.provider, cloudModels[c.provider], c.situation)
		if err != nil {
			t.Fatal(err)
		}
		(&host{model: model}).fail(t, c.kind, c.says)
	}
}
