package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// pi prepares a script that has Pi's own credential storage as `store`. It loads
// no other part of Pi, and that part uses no network.
func (o *operator) pi(script string) *exec.Cmd {
	installed := os.Getenv("BOT_PEER_PI")
	if installed == "" {
		o.Skip("BOT_PEER_PI does not name Pi's package; .ci/peers installs it")
	}
	cmd := o.command("node", "--input-type=module", "-e", fmt.Sprintf(`
		import assert from "node:assert/strict";
		import {setTimeout as sleep} from "node:timers/promises";
		const {AuthStorage, ReadOnlyAuthStorage} = await import(%q);
		const store = AuthStorage.create();
		%s`, filepath.Join(installed, "dist/core/auth-storage.js"), script))
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "PI_OFFLINE=1", "PI_TELEMETRY=0", "PI_SKIP_VERSION_CHECK=1"), os.Stderr
	return cmd
}

// startPi returns once the script has printed a line.
func (o *operator) startPi(script string) *exec.Cmd {
	cmd := o.pi(script)
	out, err := cmd.StdoutPipe()
	o.must(err)
	o.must(cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	o.must(err)
	return cmd
}

func TestPeerPiAndBotReadEachOthersCredentials(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	o.must(o.pi(`await store.modify("own", () => ({type: "api_key", key: "from-$WHO", env: {WHO: "pi"}}));`).Run())
	o.provider(server.URL(), issuer.client())
	o.flow(1)
	o.bot(0, startFlow...)
	o.wantKeySent(server, "from-pi")

	s := o.atTerminal("auth", "login", "groq")
	s.answer("API key", "!canary-$HOME$$\r")
	s.ends(0)
	s = o.atTerminal("auth", "login", "own")
	_, back := o.visit(s.sees(authorizationAddress))
	o.visit(back)
	s.ends(0)
	o.must(o.pi(`for (const reader of [store, new ReadOnlyAuthStorage()]) {
		assert.equal((await reader.read("groq")).key, "!canary-$HOME$$");
		assert.equal((await reader.read("own")).access, "canary-access1");
	}`).Run())
}

func TestPeerPiAndBotLoseNoChange(t *testing.T) {
	const each = 30
	o := newOperator(t)
	var listed, stored []string
	for i := range each {
		listed, stored = append(listed, fmt.Sprintf(`"p%d":{}`, i)), append(stored, fmt.Sprintf(`"p%d":{"type":"api_key"}`, i))
	}
	o.write("pi/models.json", `{"providers":{%s}}`, strings.Join(listed, ","))
	o.write("pi/auth.json", `{%s}`, strings.Join(stored, ","))
	pi := o.startPi(fmt.Sprintf(`console.log();
		for (let i = 0; i < %d; i++) {
			await store.modify("q" + i, async () => { await sleep(30); return {type: "api_key", key: "k"}; });
			await sleep(10);
		}`, each))
	var logouts sync.WaitGroup
	for i := range each {
		logouts.Go(func() { o.bot(0, "auth", "logout", fmt.Sprint("p", i)) })
	}
	logouts.Wait()
	o.must(pi.Wait())
	if left := o.read("pi/auth.json"); strings.Count(left, `"q`) != each || strings.Contains(left, `"p`) {
		t.Errorf("left %s", left)
	}
}

func TestPeerBotUsesWhatPiRenewed(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	o.provider(server.URL(), issuer.client())
	o.write("pi/auth.json", expiredSignIn)
	o.flow(1)
	pi := o.startPi(`await store.modify("own", async old => {
		console.log();
		await sleep(2000);
		return {...old, access: "renewed-by-pi", refresh: "next", expires: Date.now() + 3600e3};
	});`)
	o.bot(0, startFlow...)
	o.must(pi.Wait())
	if o.wantKeySent(server, "renewed-by-pi"); issuer.refreshed() != 0 {
		t.Error("bot refreshed as well")
	}
}

// Pi breaks, as it starts, any lock that has not been touched for 10 s.
func TestPeerPiWaitsOutASlowRefresh(t *testing.T) {
	o, server, issuer := newOperator(t), standIn(t), newIssuer(t)
	pi := o.pi(`await store.modify("own", seen => { assert.equal(seen.refresh, "canary-refresh1"); });`)
	started := make(chan error, 1)
	issuer.beforeRefresh = sync.OnceFunc(func() {
		time.Sleep(10500 * time.Millisecond)
		started <- pi.Start()
		time.Sleep(3 * time.Second)
	})
	o.provider(server.URL(), issuer.client())
	o.write("pi/auth.json", expiredSignIn)
	o.flow(1)
	if o.bot(0, startFlow...); t.Failed() {
		return
	}
	o.must(<-started)
	o.must(pi.Wait())
}
