package bedrock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"bot/providers/internal/wire"
	"bot/providers/pifiles"
)

var errNoSource = &wire.Missing{
	Cause: "has no credential",
	Action: "run: bot auth login amazon-bedrock, or export AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; " +
		"for an EC2 instance's role, export AWS_EC2_METADATA_DISABLED=false",
}

// source chooses where credentials come from, in the order of AWS's own tools.
// It contacts nothing.
func (a *account) source() (aws.CredentialsProvider, error) {
	if a.Variable("AWS_ACCESS_KEY_ID") != "" {
		return a.fromVariables()
	}
	if file := a.Variable("AWS_WEB_IDENTITY_TOKEN_FILE"); file != "" {
		return a.webIdentity(&config.SharedConfig{
			WebIdentityTokenFile: file, RoleARN: a.Variable("AWS_ROLE_ARN"), RoleSessionName: a.Variable("AWS_ROLE_SESSION_NAME"),
		})
	}
	source, err := a.fromProfile(&a.profile)
	if errors.Is(err, errNoSource) {
		source, err = a.container()
	}
	if errors.Is(err, errNoSource) && strings.EqualFold(a.Variable("AWS_EC2_METADATA_DISABLED"), "false") {
		return a.instance()
	}
	return source, err
}

func (a *account) fromVariables() (aws.CredentialsProvider, error) {
	id, secret := a.Variable("AWS_ACCESS_KEY_ID"), a.Variable("AWS_SECRET_ACCESS_KEY")
	if id == "" || secret == "" {
		return nil, &wire.Missing{Cause: "lacks half of its access key", Action: "export both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"}
	}
	return a.fixed(aws.Credentials{AccessKeyID: id, SecretAccessKey: secret, SessionToken: a.Variable("AWS_SESSION_TOKEN")})
}

func (a *account) fixed(held aws.Credentials) (aws.CredentialsProvider, error) {
	a.Hide(held.SecretAccessKey, held.SessionToken)
	return credentials.StaticCredentialsProvider{Value: held}, nil
}

func (a *account) fromProfile(p *config.SharedConfig) (aws.CredentialsProvider, error) {
	if p.WebIdentityTokenFile != "" {
		return a.webIdentity(p)
	}
	source, err := a.beneathRole(p)
	if err != nil || p.RoleARN == "" {
		return source, err
	}
	if p.MFASerial != "" {
		return nil, &wire.Missing{Cause: "has a profile that asks for an MFA code, which nobody is there to type", Action: "export that profile's temporary keys instead"}
	}
	return stscreds.NewAssumeRoleProvider(a.sts(source), p.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = p.RoleSessionName, aws.ToDuration(p.RoleDurationSeconds)
		if p.ExternalID != "" {
			o.ExternalID = &p.ExternalID
		}
	}), nil
}

// beneathRole returns a profile's credentials before it assumes any role.
func (a *account) beneathRole(p *config.SharedConfig) (aws.CredentialsProvider, error) {
	switch {
	case p.Source != nil:
		return a.fromProfile(p.Source)
	case p.Credentials.HasKeys():
		return a.fixed(p.Credentials)
	case p.CredentialSource == "Environment":
		return a.fromVariables()
	case p.CredentialSource == "EcsContainer":
		return a.container()
	case p.CredentialSource == "Ec2InstanceMetadata":
		return a.instance()
	case p.SSOAccountID != "":
		return a.singleSignOn(p)
	case p.CredentialProcess != "":
		return a.process(p.CredentialProcess), nil
	}
	return nil, errNoSource
}

// endpoint is the address that the operator gave a service, or nil.
func (a *account) endpoint(service string) *string {
	if address := a.Variable("AWS_ENDPOINT_URL_" + service); address != "" {
		return &address
	}
	return nil
}

func (a *account) sts(source aws.CredentialsProvider) *sts.Client {
	return sts.New(sts.Options{Region: a.region, Credentials: source, BaseEndpoint: a.endpoint("STS"), HTTPClient: a.client, Retryer: aws.NopRetryer{}})
}

func (a *account) webIdentity(p *config.SharedConfig) (aws.CredentialsProvider, error) {
	if p.RoleARN == "" {
		return nil, &wire.Missing{Cause: "has a web identity token but no role", Action: "export AWS_ROLE_ARN"}
	}
	return stscreds.NewWebIdentityRoleProvider(a.sts(nil), p.RoleARN, stscreds.IdentityTokenFile(p.WebIdentityTokenFile),
		func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = p.RoleSessionName }), nil
}

func (a *account) singleSignOn(p *config.SharedConfig) (aws.CredentialsProvider, error) {
	region, start, cacheKey := p.SSORegion, p.SSOStartURL, p.SSOStartURL
	if p.SSOSession != nil {
		region, start, cacheKey = p.SSOSession.SSORegion, p.SSOSession.SSOStartURL, p.SSOSession.Name
	}
	standard, err := ssocreds.StandardCachedTokenFilepath(cacheKey)
	cached := filepath.Join(a.Env["HOME"], ".aws", "sso", "cache", filepath.Base(standard))
	if _, absent := os.Stat(cached); err != nil || absent != nil {
		return nil, &wire.Missing{Cause: fmt.Sprintf("is not signed in to the AWS profile %q", p.Profile), Action: "run: aws sso login"}
	}
	portal := sso.New(sso.Options{Region: region, BaseEndpoint: a.endpoint("SSO"), HTTPClient: a.client, Retryer: aws.NopRetryer{}})
	return ssocreds.New(portal, p.SSOAccountID, p.SSORoleName, start, func(o *ssocreds.Options) {
		if o.CachedTokenFilepath = cached; p.SSOSession != nil {
			renewer := ssooidc.New(ssooidc.Options{Region: region, BaseEndpoint: a.endpoint("SSO_OIDC"), HTTPClient: a.client, Retryer: aws.NopRetryer{}})
			o.SSOTokenProvider = ssocreds.NewSSOTokenProvider(renewer, cached)
		}
	}), nil
}

// process runs a command as those of models.json are run. The SDK would hand it
// the terminal, and quote its output in an error.
func (a *account) process(command string) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		printed, err := pifiles.Value("!"+command).Resolve(ctx, a.Env)
		if err != nil {
			return aws.Credentials{}, fmt.Errorf("credential_process gives nothing, because %w", err)
		}
		var given processcreds.CredentialProcessResponse
		if json.Unmarshal([]byte(printed), &given) != nil || given.AccessKeyID == "" || given.SecretAccessKey == "" {
			return aws.Credentials{}, errors.New("credential_process did not print JSON with an AccessKeyId and a SecretAccessKey")
		}
		return aws.Credentials{
			AccessKeyID: given.AccessKeyID, SecretAccessKey: given.SecretAccessKey, SessionToken: given.SessionToken,
			CanExpire: given.Expiration != nil, Expires: aws.ToTime(given.Expiration),
		}, nil
	}
}

func (a *account) container() (aws.CredentialsProvider, error) {
	address := a.Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
	if path := a.Variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"); path != "" {
		address = "http://169.254.170.2" + path
	}
	if address == "" {
		return nil, errNoSource
	}
	if !fitForToken(address) {
		return nil, &wire.Missing{Cause: "would send its container's token unencrypted to another machine", Action: "correct AWS_CONTAINER_CREDENTIALS_FULL_URI"}
	}
	return endpointcreds.New(address, func(o *endpointcreds.Options) {
		o.HTTPClient, o.Retryer, o.AuthorizationToken = wire.DirectClient(), aws.NopRetryer{}, a.Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN")
		if file := a.Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"); file != "" {
			o.AuthorizationTokenProvider = endpointcreds.TokenProviderFunc(func() (string, error) {
				token, err := os.ReadFile(file)
				return strings.TrimSpace(string(token)), err
			})
		}
	}), nil
}

// fitForToken accepts HTTPS, this machine, and the agents of ECS and EKS.
func fitForToken(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	switch u.Hostname() {
	case "localhost", "169.254.170.2", "169.254.170.23", "fd00:ec2::23":
		return true
	}
	ip, err := netip.ParseAddr(u.Hostname())
	return u.Scheme == "https" || err == nil && ip.IsLoopback()
}

func (a *account) instance() (aws.CredentialsProvider, error) {
	if strings.EqualFold(a.Variable("AWS_EC2_METADATA_DISABLED"), "true") {
		return nil, errNoSource
	}
	return ec2rolecreds.New(func(o *ec2rolecreds.Options) {
		o.Client = imds.New(imds.Options{
			Endpoint:          cmp.Or(a.Variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"), a.profile.EC2IMDSEndpoint, "http://169.254.169.254"),
			ClientEnableState: imds.ClientEnabled, HTTPClient: wire.DirectClient(), Retryer: aws.NopRetryer{},
		})
	}), nil
}
