<?php
namespace Tests\Unit;

class SumTest extends \PHPUnit\Framework\TestCase
{
    public function testAdds(): void { $this->assertSame(2, 1 + 1); }

    public function testAddsLater(): void { $this->markTestSkipped(); }

    public function testUnfinished(): void { $this->markTestIncomplete(); }

    /** @test */
    public function it_keeps_order(): void { $this->assertTrue(true); }

    /** @dataProvider pairs */
    public function testEach(int $n): void { $this->assertGreaterThan(0, $n); }

    public static function pairs(): array { return [[1], 'named' => [2]]; }

    public function notATest(): void {}
}
