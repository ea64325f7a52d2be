<?php
// Issues one licence for each paid order. Needs only PHP 8.1 with PDO's SQLite driver.
declare(strict_types=1);

// A warning must produce a 500, never a 200 after partial work.
ini_set('display_errors', '0');
set_error_handler(fn (int $level, string $message) => throw new ErrorException($message, 0, $level));

function sendJson(int $status, array $json): never
{
    http_response_code($status);
    header('Content-Type: application/json');
    exit(json_encode($json));
}

/** Standard Webhooks: HMAC-SHA256 of "id.timestamp.body", sent within the last five minutes. */
function hasValidSignature(string $id, string $body): bool
{
    $key = base64_decode(substr((string) getenv('FULFIL_SECRET'), strlen('whsec_')), true);
    $timestamp = $_SERVER['HTTP_WEBHOOK_TIMESTAMP'] ?? '';
    // Anyone could sign with an empty key.
    if (!$key || abs(time() - (int) $timestamp) > 300) {
        return false;
    }
    $expected = 'v1,' . base64_encode(hash_hmac('sha256', "$id.$timestamp.$body", $key, true));
    $signatures = explode(' ', $_SERVER['HTTP_WEBHOOK_SIGNATURE'] ?? '');
    return (bool) array_filter($signatures, fn (string $signature) => hash_equals($expected, $signature));
}

function findLicence(PDO $db, string $key): string|false
{
    $query = $db->prepare('SELECT licence FROM licences WHERE task_key = ?');
    $query->execute([$key]);
    return $query->fetchColumn();
}

$id = $_SERVER['HTTP_WEBHOOK_ID'] ?? '';
$body = file_get_contents('php://input');
if (!hasValidSignature($id, $body)) {
    sendJson(401, ['error' => 'The signature does not match FULFIL_SECRET, or its timestamp is over 300 s from now.']);
}
$message = json_decode($body, true, flags: JSON_THROW_ON_ERROR);

// Outside the web server's document root.
$db = new PDO('sqlite:' . __DIR__ . '/../shop.db');
$db->exec('CREATE TABLE IF NOT EXISTS licences
    (task_key TEXT PRIMARY KEY, licence TEXT NOT NULL, product TEXT NOT NULL, email TEXT)');

if (isset($_GET['verify'])) {
    // A delivery that is still running may be missed here. The primary key makes its retry idempotent.
    $licence = findLicence($db, $message['key']);
    sendJson(200, $licence ? ['done' => true, 'result' => $licence] : ['done' => false]);
}

if ($message['type'] !== 'order.paid') {
    sendJson(422, ['error' => 'Unsupported message type. Expected order.paid.']);
}
['order' => $order, 'payment' => $payment] = $message['data'];
$licence = 'LIC-' . strtoupper(bin2hex(random_bytes(10)));
$db->prepare('INSERT INTO licences VALUES (?, ?, ?, ?) ON CONFLICT (task_key) DO NOTHING')
    ->execute([$id, $licence, $order['data']['product'], $payment['customer']['email'] ?? null]);
sendJson(200, ['result' => findLicence($db, $id)]);
