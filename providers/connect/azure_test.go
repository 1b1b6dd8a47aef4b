package connect

import (
	"testing"

	"bot/internal/envvar"
	"bot/providers/catalog"
)

func TestAzureAddress(t *testing.T) {
	const usual = "https://r.openai.azure.com/openai/v1"
	for variable, want := range map[string]string{
		"AZURE_OPENAI_RESOURCE_NAME=r":                                                    usual,
		"AZURE_OPENAI_RESOURCE_NAME=r.example":                                            "",
		"AZURE_OPENAI_BASE_URL=https://r.openai.azure.com/":                               usual,
		"AZURE_OPENAI_BASE_URL=https://r.openai.azure.com/openai/responses?api-version=1": usual,
		"AZURE_OPENAI_BASE_URL=https://proxy.example/x":                                   "https://proxy.example/x",
	} {
		f, env := &files{}, envvar.Parse([]string{variable})
		model, got := catalog.Catalog{}.Blank("azure-openai-responses"), ""
		var err error
		if model.BaseURL, err = azureURL(model, env); err == nil {
			got, err = f.baseURL(model, env)
		}
		if got != want {
			t.Errorf("%s: got %q, %v", variable, got, err)
		}
	}
}
