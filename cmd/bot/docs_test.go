package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
	quotedWords = regexp.MustCompile(`"[^"\n]*"|'[^'\n]*'`)
	// botCall finds bot where a shell takes a command's name, and the words after it.
	botCall = regexp.MustCompile(`(?m)(?:^|[$|&;(] |[<$]\(|run: |HOST ) *(?:[A-Z_]+=\S* +)*(?:[\w./]*/)?bot( [^|&;#)\n]*)`)
)

// manualPages gives each page's text by its path.
func manualPages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../examples/README.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(content)
	}
	return pages
}

// commandLines gives the words after bot in a page's code blocks and code spans.
func commandLines(page string) (lines []string) {
	var code []string
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		code = append(code, strings.ReplaceAll(block[2], "\\\n", " "))
	}
	for _, span := range codeSpan.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		code = append(code, span[1])
	}
	for _, call := range botCall.FindAllStringSubmatch(quotedWords.ReplaceAllString(strings.Join(code, "\n"), "TEXT"), -1) {
		lines = append(lines, strings.TrimSpace(call[1]))
	}
	return lines
}

// unknownWord gives the first word that names no command or option, if any.
func unknownWord(root *cobra.Command, line string) string {
	// Beside what cli.Main and cobra add, kb is the slot that the manual declares.
	everywhere := []string{"--home", "--json", "-j", "--help", "-h", "--version", "--kb"}
	cmd := root
	for word := range strings.FieldsSeq(line) {
		word, _, _ = strings.Cut(strings.Trim(word, "[]"), "=")
		switch {
		case word == "--":
			return ""
		case word == strings.ToUpper(word): // stands for a word of the reader's
		case slices.Contains(everywhere, word):
		case strings.HasPrefix(word, "-"):
			if cmd.Flags().Lookup(strings.TrimPrefix(word, "--")) == nil {
				return word
			}
		case cmd.HasSubCommands():
			i := slices.IndexFunc(cmd.Commands(), func(child *cobra.Command) bool { return child.Name() == word })
			if i < 0 {
				return word
			}
			cmd = cmd.Commands()[i]
		}
	}
	return ""
}

func TestTheManualsCommandsExist(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	var caught []string
	for _, line := range commandLines("```sh\n$ bin/bot run begin\nX=1 bot demo && bot run list \\\n --all\nbot run start a \"--b\" # --c\n```\nTry `bot init --key`.") {
		caught = append(caught, unknownWord(root, line))
	}
	if want := []string{"begin", "", "--all", "", "--key"}; !slices.Equal(caught, want) {
		t.Fatalf("a faulty page gives %q, want %q", caught, want)
	}
	for path, page := range manualPages(t) {
		for _, line := range commandLines(page) {
			if word := unknownWord(root, line); word != "" {
				t.Errorf("%s: `bot %s` has no %s", path, line, word)
			}
		}
	}
}

func TestTheManualsLinksResolve(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):]+)\)`) // one with a colon has a scheme
	for path, page := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if anchor != "" && !slices.Contains(anchorsOf(target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", path, target, anchor)
			}
		}
	}
}

// anchorsOf spells a page's headings as GitHub does.
func anchorsOf(path string) (anchors []string) {
	content, _ := os.ReadFile(path) // what cannot be read has no headings
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(content), ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}
