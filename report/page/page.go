// Package page writes an assessment as one HTML file that needs no server and no network.
//
// The page contains a small index, and for each job and workflow a compressed line that the browser decompresses and renders on demand.
// User data is never written as markup.
package page

import (
	"bytes"
	"compress/zlib"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"strings"
	"text/template"

	"golang.org/x/sync/errgroup"

	"mapsql/compiler"
	"mapsql/internal/params"
	"mapsql/internal/redact"
	"mapsql/report"
)

//go:embed assets
var assets embed.FS

// Input is what a page shows.
type Input struct {
	Assessment *report.Assessment
	Scripts    []compiler.Scripts // those of each job, nil if it is refused
	Dialect    string
	Params     *params.Overrides // created by WithPlaceholders, and used to compile Scripts
}

// Write writes the page. The output is deterministic.
func Write(ctx context.Context, w io.Writer, in Input) error {
	jobs := make([]string, len(in.Assessment.Jobs))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range in.Assessment.Jobs {
		group.Go(func() (err error) {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			jobs[i], err = compressDetails(describeJob(job, in.Scripts[i], in.Params))
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	index := newPageIndex(in)
	var workflows []string
	for _, workflow := range index.Workflows {
		packed, err := compressDetails(workflow.details)
		if err != nil {
			return err
		}
		workflows = append(workflows, packed)
	}
	encoded, err := encodeRedacted(index)
	if err != nil {
		return err
	}
	var escapedIndex bytes.Buffer
	json.HTMLEscape(&escapedIndex, encoded) // so that no text can end the element
	style, code := readAsset("page.css"), buildScript()
	return template.Must(template.New("page").Parse(readAsset("page.html"))).Execute(w, struct {
		Policy, Style, Script, Estate string
		Jobs, Workflows               []string
	}{buildSecurityPolicy(style, code), style, code, escapedIndex.String(), jobs, workflows})
}

func encodeRedacted(object any) ([]byte, error) {
	encoded, err := json.Marshal(object)
	return new(redact.Redactor).Output(encoded), err
}

// compressDetails returns details as JSON, deflated, in base64.
func compressDetails[T jobDetails | workflowDetails](details T) (string, error) {
	encoded, err := encodeRedacted(details)
	if err != nil {
		return "", err
	}
	var packed bytes.Buffer
	deflater := zlib.NewWriter(&packed)
	_, err = deflater.Write(encoded)
	err = errors.Join(err, deflater.Close())
	return base64.StdEncoding.EncodeToString(packed.Bytes()), err
}

// readAsset returns an embedded file with LF line endings, which is the form that a browser hashes.
func readAsset(name string) string {
	text, _ := assets.ReadFile("assets/" + name) // embedded, and every test of the page reads it
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func buildScript() string {
	parts := []string{`"use strict";`, "/*\n" + readAsset("dagre/LICENSE") + "*/", readAsset("dagre/dagre.min.js")}
	for _, name := range []string{"common", "graph", "summary", "job", "workflows", "tables", "main"} {
		parts = append(parts, readAsset(name+".js"))
	}
	return strings.Join(parts, "\n")
}

// buildSecurityPolicy returns a content security policy that allows only the page's own style and script, no requests, and no markup
// from strings.
func buildSecurityPolicy(style, code string) string {
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; style-src " + hash(style) + "; script-src " + hash(code) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
}
