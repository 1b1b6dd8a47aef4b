package fleet

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestAnUnknownAuthorityNamesItsMend(t *testing.T) {
	signed := httptest.NewTLSServer(nil) // for its certificate
	defer signed.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close() //nolint:errcheck // the test is over
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "INFO {\"tls_required\":true}\r\n")
			_ = tls.Server(conn, signed.TLS).HandshakeContext(t.Context()) // the client breaks it off
		}
	}()
	address, err := ParseAddress("tls://" + listener.Addr().String())
	if err == nil {
		_, err = Connect(t.Context(), Access{Address: address})
	}
	if !strings.Contains(fmt.Sprint(err), "with --fleet-ca PATH") {
		t.Errorf("got %v", err)
	}
}
