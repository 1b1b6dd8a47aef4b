package bedrock

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"

	"bot/providers/internal/wire"
)

// account is what the environment and the shared AWS files say. The SDK's
// default chain is not used: it reads the process's own environment, and ends
// by probing for a metadata service that most machines do not have.
type account struct {
	wire.Ambient
	client  *http.Client
	profile config.SharedConfig
	region  string
}

func readAccount(model *wire.Config, ambient wire.Ambient) (*account, error) {
	a := &account{Ambient: ambient, client: model.TokenClient()}
	a.region = cmp.Or(arnRegion(model.ID), a.Variable("AWS_REGION"), a.Variable("AWS_DEFAULT_REGION"))
	if a.region == "" || !a.Keyed {
		if err := a.readProfile(); err != nil {
			return nil, err
		}
	}
	a.region = cmp.Or(a.region, a.profile.Region, usualRegion(model.ID))
	if a.region == "" && (model.BaseURL == "" || !a.Keyed) {
		return nil, &wire.Missing{Cause: "has no region", Action: "run: export AWS_REGION=YOUR_REGION"}
	}
	return a, wire.Place(a.region, "AWS_REGION")
}

func arnRegion(id string) string {
	if fields := strings.Split(id, ":"); fields[0] == "arn" && len(fields) > 3 {
		return fields[3]
	}
	return ""
}

// usualRegion serves a model whose id already confines it to a geography.
func usualRegion(id string) string {
	switch geography, _, _ := strings.Cut(id, "."); geography {
	case "us":
		return "us-east-1"
	case "eu":
		return "eu-central-1"
	}
	return ""
}

func (a *account) readProfile() error {
	file := func(variable, name string) []string {
		if a.Variable(variable) == "" && a.Env["HOME"] == "" {
			return []string{}
		}
		return []string{cmp.Or(a.Variable(variable), filepath.Join(a.Env["HOME"], ".aws", name))}
	}
	named := a.Variable("AWS_PROFILE")
	var err error
	a.profile, err = config.LoadSharedConfigProfile(context.Background(), cmp.Or(named, "default"), func(o *config.LoadSharedConfigOptions) {
		o.ConfigFiles, o.CredentialsFiles = file("AWS_CONFIG_FILE", "config"), file("AWS_SHARED_CREDENTIALS_FILE", "credentials")
	})
	if _, absent := errors.AsType[config.SharedConfigProfileNotExistError](err); err == nil || absent && named == "" {
		return nil
	}
	return &wire.Missing{Cause: "cannot use its AWS profile: " + err.Error(), Action: "correct AWS_PROFILE, or run: aws configure"}
}

// signing adds a signature to what unsigned gives.
func (a *account) signing(unsigned func(context.Context) (*wire.Access, error)) (func(context.Context) (*wire.Access, error), error) {
	source, err := a.source()
	if err != nil {
		return nil, err
	}
	credentials := aws.NewCredentialsCache(source, func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = time.Minute })
	signer := v4.NewSigner()
	return func(ctx context.Context) (*wire.Access, error) {
		access, err := unsigned(ctx)
		if err != nil {
			return nil, err
		}
		held, err := credentials.Retrieve(ctx)
		if err != nil {
			return access, unobtained(err)
		}
		a.Hide(held.SecretAccessKey, held.SessionToken)
		secrets := append([]string{held.SessionToken, held.SecretAccessKey}, access.Secrets...)
		return &wire.Access{Header: access.Header, Secrets: secrets, Sign: func(r *http.Request) error {
			return signer.SignHTTP(ctx, held, r, bodyHash(r), "bedrock", a.region, time.Now())
		}}, nil
	}, nil
}

func bodyHash(r *http.Request) string {
	hash := sha256.New()
	body, _ := r.GetBody() // it is in memory
	_, _ = io.Copy(hash, body)
	return hex.EncodeToString(hash.Sum(nil))
}

func unobtained(err error) error {
	var answered interface{ HTTPStatusCode() int }
	if errors.As(err, &answered) {
		return wire.Unobtained(err, answered.HTTPStatusCode())
	}
	return wire.Unobtained(err, 0)
}
