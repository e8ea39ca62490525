/* hiredis_score PORT LIBRARY < records: pipelines one SCORE for each record, and prints each id and score. */
#include <hiredis/hiredis.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int Fail(const char* why) {
  fprintf(stderr, "%s\n", why);
  return 1;
}

int main(int argc, char** argv) {
  if (argc != 3) return Fail("usage: hiredis_score PORT LIBRARY < records");
  redisContext* daemon = redisConnect("127.0.0.1", atoi(argv[1]));
  if (daemon == NULL || daemon->err) return Fail("cannot connect");

  char record[48];
  size_t sent = 0;
  for (; fread(record, sizeof record, 1, stdin) == 1; ++sent) {
    redisAppendCommand(daemon, "SCORE %s %b", argv[2], record, sizeof record);
  }
  for (; sent > 0; --sent) {
    redisReply* reply = NULL;
    if (redisGetReply(daemon, (void**)&reply) != REDIS_OK) return Fail(daemon->errstr);
    if (reply->type == REDIS_REPLY_ERROR) return Fail(reply->str);
    uint32_t id = 0;
    uint16_t score = 0;
    memcpy(&id, reply->str, sizeof id);
    memcpy(&score, reply->str + sizeof id, sizeof score);
    printf("%u %u\n", id, score);
    freeReplyObject(reply);
  }
  redisFree(daemon);
  return 0;
}
